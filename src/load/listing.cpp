#include "dictstorm/base/units.h"
#include "dictstorm/load/table_set.h"
#include "dictstorm/mysql/schema_walk.h"

namespace dictstorm {

std::shared_ptr<ListedTables> list_tables(Connection& connection, const std::string& pattern) {
  auto listed = std::make_shared<ListedTables>();
  const std::vector<std::string> schemas = user_schemas(connection, pattern);
  walk_schemas(connection, schemas, "listed", [&](const SchemaBatch& batch) {
    std::map<std::pair<std::string, std::string>, std::string> keys;
    connection.for_each_row(
        fmt::format("{} AND {}",
                    select_by_name(connection, "table_schema, table_name", "tables", "table_schema", batch), kIsATable),
        [&](const Row& row) { keys[{row[0], row[1]}]; });
    // The ends of a key on a prefix, or of one that is hashed or descending, could be found only by scanning.
    connection.for_each_row(
        select_by_name(connection, "table_schema, table_name, column_name", "statistics", "table_schema", batch) +
            " AND index_name = 'PRIMARY' AND seq_in_index = 1 AND sub_part IS NULL AND collation = 'A'",
        [&](const Row& row) {
          if (const auto table = keys.find({row[0], row[1]}); table != keys.end()) table->second = row[2];
        });
    for (const auto& [table, key] : keys) listed->add(table.first, table.second, key);
    return keys.size();
  });
  if (listed->size() > 0) return listed;
  throw environment_error(
      "--existing: {}\n  The pattern is SQL's LIKE on schema names, such as 'shop\\_%', and the account needs SELECT "
      "on the tables.",
      schemas.empty() ? fmt::format("no schema that this account can see matches '{}'", pattern)
                      : fmt::format("this account can see no table in the {} matching '{}'",
                                    count_of(schemas.size(), "schema"), pattern));
}

}  // namespace dictstorm
