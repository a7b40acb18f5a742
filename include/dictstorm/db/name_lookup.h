#pragma once

#include <span>
#include <string>

#include "dictstorm/db/connection.h"

namespace dictstorm {

/// Writes joins that look names up in information_schema one by one. With IN, the server would read every name.
class NameLookup {
 public:
  explicit NameLookup(Connection& connection);

  /// A query for the `fields` of the rows of `view` whose `column` is one of `names`. It ends in a condition, which AND
  /// can extend.
  std::string select(std::string_view fields, std::string_view view, std::string_view column,
                     std::span<const std::string> names) const;

 private:
  std::string collation_;  ///< An index needs the column's own, which lower_case_table_names changes.
};

}  // namespace dictstorm
