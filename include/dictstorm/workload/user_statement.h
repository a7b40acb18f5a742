#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "dictstorm/workload/table_set.h"

namespace dictstorm {

/// A statement of the user's, with {schema}, {table} and {id}. A name is quoted to suit the place where its placeholder
/// stands, so whatever it holds stays a name.
class UserStatement {
 public:
  explicit UserStatement(std::string_view sql);

  bool needs_key() const;

  void fill(const TableSet& tables, TableId id, std::int64_t key, Operation& out) const;

 private:
  enum class Hole : std::uint8_t { none, id, schema, table, qualified_table };

  /// Text as the user wrote it, and the placeholder that follows.
  struct Piece {
    std::string text;
    Hole hole = Hole::none;
    char quote = 0;  ///< The one that is open at the placeholder.
  };

  std::vector<Piece> pieces_;
};

/// Throws a usage error for a statement that a read-only session would not stop from changing something.
void require_harmless_when_read_only(std::string_view sql, const Dialect& dialect);

}  // namespace dictstorm
