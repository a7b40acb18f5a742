#include "dictstorm/inventory/width.h"

#include <set>

#include "dictstorm/base/text.h"
#include "dictstorm/base/units.h"
#include "schema_walk.h"

namespace dictstorm {

namespace {

/// Counts the rows that a query gives for each table. It reads only the first of a very large schema.
struct PerTable {
  void add(Connection& connection, const std::string& sql) {
    connection.for_each_row(sql + " LIMIT 10000", [&](const Row& row) {
      tables.emplace(row[0], row[1]);
      ++rows;
      marked += static_cast<double>(row[2] == "1");
    });
  }

  std::set<std::pair<std::string, std::string>> tables;
  double rows = 0;
  double marked = 0;
};

}  // namespace

Width read_width(Connection& connection, const std::string& pattern) {
  constexpr std::size_t kSchemasRead = 3;
  if (!connection.dialect().has_data_dictionary()) return {};
  const std::vector<std::string> schemas = user_schemas(connection, pattern);
  const std::size_t count = std::min(kSchemasRead, schemas.size());
  PerTable columns;
  PerTable indexes;
  for (std::size_t index = 0; index < count; ++index) {
    const std::string schema = quote_string(schemas[(2 * index + 1) * schemas.size() / (2 * count)]);
    columns.add(connection,
                "SELECT table_schema, table_name, extra LIKE '%auto_increment%' FROM information_schema.columns WHERE "
                "table_schema = " +
                    schema);
    indexes.add(connection,
                "SELECT table_schema, table_name, 0 FROM information_schema.statistics WHERE seq_in_index = 1 AND "
                "table_schema = " +
                    schema);
  }
  if (columns.tables.empty()) return {};
  const double tables = as_real(columns.tables.size());
  return {columns.rows / tables, indexes.tables.empty() ? 1 : indexes.rows / as_real(indexes.tables.size()),
          columns.marked / tables};
}

}  // namespace dictstorm
