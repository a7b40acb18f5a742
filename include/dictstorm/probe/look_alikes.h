#pragma once

#include <map>
#include <string>
#include <vector>

#include "dictstorm/result/result.h"
#include "dictstorm/schema/blueprint.h"

namespace dictstorm {

/// What decides how a table weighs on InnoDB's dictionary cache.
struct TableTraits {
  bool innodb = true;
  bool in_foreign_key = false;
  std::uint32_t partitions = 0;
  std::uint32_t fulltext_indexes = 0;

  std::uint64_t hidden_tables() const { return innodb ? hidden_fulltext_tables(fulltext_indexes) : 0; }
  std::uint64_t cache_entries() const { return innodb ? std::max(partitions, 1U) + hidden_tables() : 0; }
  bool is_never_evicted() const { return innodb && (in_foreign_key || fulltext_indexes > 0); }
  bool operator==(const TableTraits&) const = default;
};

/// By name.
using SchemaTables = std::map<std::string, TableTraits>;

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
