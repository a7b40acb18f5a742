#pragma once

#include <map>
#include <set>

#include "dictstorm/schema/blueprint.h"
#include "dictstorm/schema/sql_script.h"

namespace dictstorm {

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
