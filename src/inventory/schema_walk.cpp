#include "schema_walk.h"

#include <algorithm>

#include "dictstorm/base/log.h"
#include "dictstorm/base/text.h"
#include "dictstorm/db/schema_progress.h"

namespace dictstorm {

std::vector<std::string> user_schemas(Connection& connection, const std::string& pattern) {
  std::vector<std::string> schemas;
  connection.for_each_row(
      "SELECT schema_name FROM information_schema.schemata WHERE schema_name NOT IN ('mysql', 'sys', "
      "'information_schema', "
      "'performance_schema') AND schema_name LIKE " +
          quote_string(pattern),
      [&](const Row& row) { schemas.push_back(row[0]); });
  std::ranges::sort(schemas);
  return schemas;
}

void walk_schemas(Connection& connection, std::span<const std::string> schemas, const std::string& verb,
                  const std::function<std::size_t(const SchemaBatch&)>& visit) {
  const NameLookup lookup(connection);
  SchemaProgress progress(verb, schemas.size(), Clock::now());
  constexpr std::size_t kTablesAtOnce = 2000;
  // Without a data dictionary, the server avoids reading every schema only if the condition names just one.
  const std::size_t most = connection.dialect().has_data_dictionary() ? 500 : 1;
  for (std::size_t count = 1; !schemas.empty();) {
    const auto batch = schemas.first(std::min(count, schemas.size()));
    const std::size_t tables = visit({batch, lookup});
    if (const auto line = progress.advance(batch.size(), tables, Clock::now())) log_line(*line);
    schemas = schemas.subspan(batch.size());
    count = std::clamp<std::size_t>(count * kTablesAtOnce / (tables + 1), 1, std::min(4 * count, most));
  }
}

}  // namespace dictstorm
