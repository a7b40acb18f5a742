#pragma once

#include <set>
#include <string>
#include <vector>

#include "dictstorm/mysql/dialect.h"

namespace dictstorm {

/// What a table asks of its rows. Columns are named in lower case.
struct TableConstraints {
  /// A CHECK, or what a row needs in order to have a partition.
  struct Condition {
    std::string sql;
    std::set<std::string> words;        ///< Its columns are among these.
    std::vector<std::string> literals;  ///< As SQL.
  };

  struct ForeignKey {
    std::vector<std::string> columns;
    std::string parent;
    std::vector<std::string> parent_columns;
  };

  std::vector<Condition> conditions;
  std::vector<std::vector<std::string>> unique_keys;
  std::vector<ForeignKey> foreign_keys;
  std::set<std::string> partitioned_by;  ///< Its partitioning columns are among these.
};

/// From the server's own text of SHOW CREATE TABLE.
TableConstraints read_constraints(std::string_view create_table, Dialect dialect);

}  // namespace dictstorm
