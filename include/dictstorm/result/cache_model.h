#pragma once

#include "dictstorm/mysql/dialect.h"
#include "dictstorm/result/result.h"
#include "dictstorm/schema/access_pattern.h"
#include "dictstorm/schema/cache_entries.h"
#include "dictstorm/schema/shape.h"

// A model of InnoDB's dictionary cache under load. docs/capacity-test.md describes it, and gives its errors.

namespace dictstorm {

struct Traffic {
  AccessPattern pattern;
  Skew skew = Skew::tables;
  double rate = 0;           ///< Table opens a second.
  bool closed_loop = false;  ///< The rate holds only between stalls. Otherwise what a stall delays is sent after it.
  std::uint64_t connections = 8;
};

struct CacheSettings {
  std::uint64_t definitions = 2000;  ///< table_definition_cache
  std::uint64_t handles = 4000;      ///< table_open_cache
  std::uint64_t handle_instances = 16;
};

/// The server's own settings where it has them, and otherwise MySQL's defaults.
CacheSettings cache_settings_in(const Texts& variables);

struct Scenario {
  std::uint64_t schemas = 1;
  Tenant tenant;
  Traffic traffic;
  CacheSettings cache;
  Costs costs;
  Dialect dialect;
  std::uint64_t other_entries = 0;  ///< Of the schemas that are no tenants. The cure has to hold them too.
};

/// The handles that table_open_cache comes to hold. Each connection uses one of its instances.
double open_handles(const CacheSettings& cache, double tables, std::uint64_t connections);

Outlook outlook_of(const Scenario& scenario);

/// The least and the most that a stall is expected to take, around an estimate from costs of this basis.
std::pair<double, double> with_range(double stall_s, Basis basis);

/// How long an idle server takes to free `evicted` of its `cached` entries.
double idle_pass_s(const Costs& costs, double cached, double evicted);

/// How long a busy server's pass takes when it finds `cached` entries, none of them pinned.
double busy_pass_s(const Costs& costs, double cached, double cache);

}  // namespace dictstorm
