#pragma once

#include <map>
#include <string>
#include <vector>

#include "dictstorm/result/result.h"
#include "dictstorm/schema/blueprint.h"
#include "dictstorm/schema/cache_entries.h"

namespace dictstorm {

/// By name.
using SchemaTables = std::map<std::string, TableTraits>;

inline void add_tables(CacheCounts& counts, const SchemaTables& tables) {
  for (const auto& [name, traits] : tables) counts.add(traits);
}

/// Sorts schemas into groups that have the same tables, in memory that does not grow with their number.
class LookAlikes {
 public:
  void add(const std::string& schema, SchemaTables tables);

  /// The largest first. A schema that shares most of a larger group's tables is listed as differing from that group,
  /// and a schema that is like no other is in none.
  std::vector<SchemaGroup> groups() const;

 private:
  struct Variant {
    SchemaTables tables;
    std::uint64_t schemas = 0;
    std::vector<std::string> examples;
  };

  std::map<std::uint64_t, Variant> variants_;  ///< By a fingerprint of their tables.
  std::size_t tables_kept_ = 0;
};

}  // namespace dictstorm
