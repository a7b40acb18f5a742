#include "dictstorm/plan/dense.h"

#include "dictstorm/sql/schema_template.h"

namespace dictstorm {

Blueprint dense_table(std::string_view table_options, Dialect dialect) {
  // With AUTO_INCREMENT a table has as many mutexes as a wide one, and those are what makes eviction slow.
  Blueprint blueprint = repeated_table("id INT AUTO_INCREMENT PRIMARY KEY", table_options, dialect);
  if (const std::string& reason = blueprint.tables.front().fallback; !reason.empty())
    throw usage_error("--dense sets the tables' format itself, so --table-options cannot ({})", reason);
  // This is added after parsing, which would give a compressed table a file of its own.
  constexpr std::string_view kFormat = " ROW_FORMAT=COMPRESSED KEY_BLOCK_SIZE=1";
  blueprint.steps.front().sql += kFormat;
  blueprint.source += kFormat;
  return blueprint;
}

std::uint64_t dense_schemas_per_tablespace(std::uint64_t tables_a_schema) {
  // Among this many, the room that a tablespace keeps in reserve hardly counts.
  constexpr std::uint64_t kTablesATablespace = 20'000;
  return (kTablesATablespace + tables_a_schema - 1) / tables_a_schema;
}

Shape dense_counterpart(const Shape& shape) {
  return {.name = shape.name,
          .schemas = shape.schemas,
          .tables = shape.tables,
          .schemas_per_tablespace = dense_schemas_per_tablespace(shape.tables),
          .rows = shape.rows,
          .blueprint = dense_table("", {}),
          .dense = true};
}

std::optional<std::string> obstacle_to_dense(Dialect dialect, std::uint64_t page_size) {
  constexpr std::uint64_t kLargestCompressiblePage = 16384;
  if (!dialect.has_general_tablespaces())
    return fmt::format("dense tables share general tablespaces, and {} has none", dialect.product());
  if (page_size > kLargestCompressiblePage)
    return fmt::format("dense tables are compressed, which InnoDB cannot do with innodb_page_size={}k",
                       page_size / 1024);
  return std::nullopt;
}

}  // namespace dictstorm
