#pragma once

#include "dictstorm/load/workload.h"
#include "dictstorm/schema/sql_script.h"

namespace dictstorm {

/// Checks the user's SQL before a load sends it. It follows the views, routines and triggers that a statement names,
/// and only reads their definitions.
class StatementGuard {
 public:
  StatementGuard(Connection& connection, const Workload& workload);

  /// Why a statement is not known to leave everything outside the dataset as it is. Empty if it is. Over existing
  /// tables there is no dataset, so it must only read.
  std::string why_refused(const UserStatement& statement);

  /// A tenant that the statement names, although it is meant for each in turn. Empty if there is none.
  std::string fixed_tenant_in(const UserStatement& statement) const;

 private:
  /// A table, view, routine or trigger on the server.
  struct Object {
    std::string schema;
    std::string name;
    std::string type;
    std::string definition;
  };

  std::vector<Object> find(const std::set<QualifiedName>& names, const std::string& home, std::string_view view,
                           std::string_view name_column, std::string_view fields, std::string_view schema_column);
  std::string why_refused(const Tokens& tokens, const std::string& home);
  std::string why_write_refused(const Reach& reach, const std::string& home);
  std::string why_definition_refused(const Object& object);
  bool is_a_tenant(const std::string& schema) const {
    return schema == kAnyTenant || std::ranges::binary_search(tenants_, schema);
  }
  bool is_in_the_dataset(const std::string& schema) const {
    return workload_.shape().total_tables() > 0 && is_a_tenant(schema);
  }

  Connection& connection_;
  const Workload& workload_;
  Quoting quoting_;
  std::map<std::string, std::string> schemas_;  ///< The server's, by their names in lower case.
  std::vector<std::string> tenants_;            ///< Sorted.
  std::set<std::string> followed_;              ///< The definitions that have been looked at.
};

}  // namespace dictstorm
