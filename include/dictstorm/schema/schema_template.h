#pragma once

#include <map>
#include <set>

#include "dictstorm/base/file.h"
#include "dictstorm/schema/blueprint.h"
#include "dictstorm/schema/sql_script.h"

namespace dictstorm {

inline constexpr std::size_t kLargestTemplate = 256 * kMiB;

struct SkippedStatement {
  std::uint64_t line = 0;
  std::string what;
};

struct ParsedTemplate {
  Blueprint blueprint;
  std::vector<SkippedStatement> skipped;
  std::string inferred_schema;
};

/// Turns a dump or an install script into steps that stay inside one schema. Throws a usage error, with the line,
/// at whatever is unsafe or unclear.
ParsedTemplate parse_template(std::string_view bytes, std::string_view table_options, Dialect dialect);

/// One table, repeated. Empty `columns` give sysbench's.
Blueprint repeated_table(std::string_view columns, std::string_view table_options, Dialect dialect);

/// For each token, whether a table's name must start there rather than a column's.
std::vector<bool> table_positions(const Tokens& tokens);

/// The names at those places.
std::vector<QualifiedName> tables_named_in(const Tokens& tokens);

}  // namespace dictstorm
