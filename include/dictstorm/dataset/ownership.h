#pragma once

#include "dictstorm/dataset/manifest.h"

namespace dictstorm {

/// Tells the objects in a dataset's schemas that dictstorm made from those that it did not.
class Ownership {
 public:
  Ownership(const Manifest& manifest, const ServerInfo& server);

  /// The table's index in its schema, if it has one of the blueprint's names and the manifest has claimed it.
  std::optional<std::uint64_t> claimed_table(std::uint64_t schema, const SchemaObject& object) const;

  /// A view, trigger or routine of the template.
  bool is_template_object(const SchemaObject& object) const {
    return others_.contains({object.kind, folded(object.name)});
  }

  /// A table that an interrupted run left.
  bool is_churn(const SchemaObject& object) const {
    return object.kind == ObjectKind::table && object.name.starts_with(churn_prefix_);
  }

 private:
  std::string folded(const std::string& name) const { return ignores_case_ ? to_lower(name) : name; }

  bool ignores_case_;
  bool repeated_;
  std::uint64_t tables_per_schema_;
  std::uint64_t claimed_;
  std::string churn_prefix_;
  std::vector<std::uint64_t> foreign_tables_;
  std::map<std::string, std::uint64_t> tables_;
  std::set<std::pair<ObjectKind, std::string>> others_;
};

/// The tables that a template makes and drops again, which an interrupted `create` can leave.
std::set<std::string> passing_tables(const Blueprint& blueprint);

/// Stands for a table's columns, by name and type.
std::string signature_of(Connection& connection, const Shape& shape, TableId table);

/// The tables that have a name which an interrupted `create` had claimed, and that it cannot have made: their columns
/// differ, or they have more rows than it puts in. They are indexes in the dataset, in order.
std::vector<std::uint64_t> find_foreign_tables(Connection& connection, const Manifest& manifest);

/// The tables of a schema that cannot be dropped without harm to another user's object, and that object: a trigger,
/// or on MariaDB a foreign key. MySQL itself refuses to break a foreign key.
std::map<std::string, std::string> pinned_tables(Connection& connection, const ServerInfo& server, const Shape& shape,
                                                 std::uint64_t schema);

/// MySQL sorts out the foreign keys within one DROP TABLE; MariaDB has to be told to ignore them. The time zone is
/// UTC, because a local time can stand for two moments.
std::string settings_for_dropping(const ServerInfo& server, const Shape& shape);

/// `table storm_3.invoices`
std::string describe(const std::string& schema, const SchemaObject& object);

std::string drop_object_sql(const std::string& schema, const SchemaObject& object);

struct Verification {
  std::uint64_t tables_found = 0;
  std::uint64_t missing_count = 0;
  std::uint64_t foreign_count = 0;
  std::uint64_t churn_tables = 0;
  std::vector<std::string> missing;  ///< The first few of what the manifest says exists, and does not.
  std::vector<std::string> foreign;  ///< The first few objects in our schemas that are not ours.
};

/// Checks the server against the manifest, one schema at a time, in memory that does not grow with the dataset.
Verification verify(Connection& connection, const ServerInfo& server, Manifest manifest,
                    const std::function<void(std::uint64_t schema, const std::vector<SchemaObject>&)>& on_missing = {});

}  // namespace dictstorm
