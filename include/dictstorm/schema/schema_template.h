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

/// What is known of a template's names once all of it has been read.
struct TemplateNames {
  std::set<std::string> own_schemas;  ///< Lower case: what the file calls the schema that it builds.
  std::string inferred_schema;        ///< Set if the file never said, and a qualified name of its own objects did.
  std::vector<SchemaObject> objects;

  /// The table or view of this name, in this letter case if there is one and otherwise in any.
  const SchemaObject* find_relation(std::string_view name) const;

  /// Whether any object has this name, in any letter case.
  bool has_object(std::string_view name) const;

  /// Places in `objects`, by lower-case name. The lookups fill it.
  mutable std::multimap<std::string, std::size_t> index;
};

/// For each token, whether a table's name must start there rather than a column's.
std::vector<bool> table_positions(const Tokens& tokens);

/// Points the names in a statement at the tenant's schema. A name in another schema is refused, except in the body
/// of a trigger or routine, which creating does not run.
void retarget_names(Tokens& tokens, TemplateNames& names, bool is_program);

}  // namespace dictstorm
