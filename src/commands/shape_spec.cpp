#include "dictstorm/commands/shape_spec.h"

#include <algorithm>
#include <map>

#include "dictstorm/base/log.h"
#include "dictstorm/commands/context.h"
#include "dictstorm/probe/inventory.h"
#include "dictstorm/schema/schema_template.h"

namespace dictstorm {
namespace {

void log_skipped(const fs::path& file, const std::vector<SkippedStatement>& skipped) {
  std::map<std::string, std::vector<std::uint64_t>> lines;
  for (const SkippedStatement& statement : skipped) lines[statement.what].push_back(statement.line);
  constexpr std::size_t kMostNamed = 8;
  for (const auto& [what, at] : lines) {
    log_info("{}: skipped {}, line{} {}{}", file.filename().string(), what, at.size() == 1 ? "" : "s",
             fmt::join(std::span(at).first(std::min(at.size(), kMostNamed)), ", "),
             at.size() > kMostNamed ? fmt::format(" and {} more", at.size() - kMostNamed) : "");
  }
}

void check_dense(const ShapeSpec& spec) {
  const std::string_view clash = !spec.template_file.empty()            ? "--template"
                                 : !spec.like.empty()                   ? "--like"
                                 : !spec.columns.empty()                ? "--columns"
                                 : spec.shape.layout != Layout::general ? "--layout"
                                                                        : "";
  if (!clash.empty()) throw usage_error("--dense picks the tables and their layout itself; leave out {}", clash);
}

}  // namespace

Options shape_options(ShapeSpec& spec) {
  Shape& shape = spec.shape;
  Option sharing = count_option("schemas-per-tablespace", "How many schemas share a general tablespace",
                                shape.schemas_per_tablespace, 1, 1'000'000'000);
  sharing.set = [&spec, set = sharing.set](std::string_view text) {
    set(text);
    spec.chose_schemas_per_tablespace = true;
  };
  return {dataset_option(shape.name),
          count_option("schemas", "How many schemas; a larger count grows a dataset", shape.schemas, 1, 1'000'000'000),
          count_option("tables", "How many tables in each schema", shape.tables, 1, 1'000'000'000),
          choice_option("layout", "Where tables live", shape.layout),
          sharing,
          switch_option("dense", "Make the smallest tables that still stall, 20,000 to a tablespace", shape.dense),
          path_option("template", "FILE", "Give every schema this dump's or script's objects, instead of --tables",
                      spec.template_file),
          text_option("like", "SCHEMA", "Give every schema the objects of this one on the server, without its rows",
                      spec.like),
          text_option("columns", "SQL", "The columns and keys of each table, such as 'i INT' (default sysbench's)",
                      spec.columns),
          text_option("table-options", "SQL", "Append to each CREATE TABLE, such as STATS_PERSISTENT=0",
                      spec.table_options),
          count_option("rows", "Put this many made-up rows in each table", shape.rows, 0, 1'000'000'000),
          switch_option("write-triggers", "Let --rows fill tables that have triggers, which then run",
                        shape.fill_tables_with_triggers)};
}

ShapeRequest::ShapeRequest(ShapeSpec spec) : spec_(std::move(spec)) {
  const Shape& shape = spec_.shape;
  const bool templated = !spec_.template_file.empty() || !spec_.like.empty();
  if (!spec_.template_file.empty() && !spec_.like.empty())
    throw usage_error("--like is a template already; leave out --template");
  if (shape.dense) check_dense(spec_);
  if (shape.schemas == 0) throw usage_error("--schemas is required, as in --schemas 30 --tables 1000");
  if (!templated && shape.tables == 0)
    throw usage_error("--tables, --template or --like is required, as in --schemas 30 --tables 1000");
  if (templated && (shape.tables > 0 || !spec_.columns.empty())) {
    throw usage_error("{} brings its own tables; leave out {}", spec_.like.empty() ? "--template" : "--like",
                      shape.tables > 0 ? "--tables" : "--columns");
  }
  if (shape.layout != Layout::general && shape.schemas_per_tablespace != 1)
    throw usage_error("--schemas-per-tablespace needs --layout general");
  if (!spec_.like.empty()) return;
  if (templated) template_bytes_ = read_input(spec_.template_file, kLargestTemplate);
  if (!templated) resolve({}, false);
}

void ShapeRequest::read_like(ServerSession& session) {
  if (!spec_.like.empty() && template_bytes_.empty()) template_bytes_ = dump_schema(session, spec_.like);
}

ShapeRequest ShapeRequest::resized(const Shape& like) const {
  ShapeRequest request = *this;
  request.spec_.shape.schemas = like.schemas;
  request.spec_.shape.layout = like.layout;
  request.spec_.shape.schemas_per_tablespace = like.schemas_per_tablespace;
  request.spec_.chose_schemas_per_tablespace = true;
  return request;
}

Shape ShapeRequest::resolve(Dialect dialect, bool log_notes) const {
  if (!spec_.like.empty() && template_bytes_.empty())
    throw usage_error("like needs the server that has {}; here, give its dump as a template", spec_.like);
  Shape shape = spec_.shape;
  const bool is_live = !spec_.like.empty();
  if (shape.dense) {
    shape.blueprint = dense_table(spec_.table_options, dialect);
    if (!spec_.chose_schemas_per_tablespace) shape.schemas_per_tablespace = dense_schemas_per_tablespace(shape.tables);
  } else if (spec_.template_file.empty() && !is_live) {
    shape.blueprint = repeated_table(spec_.columns, spec_.table_options, dialect);
  } else {
    try {
      ParsedTemplate parsed = parse_template(template_bytes_, spec_.table_options, dialect);
      if (log_notes && !is_live) log_skipped(spec_.template_file, parsed.skipped);
      if (log_notes && !parsed.inferred_schema.empty()) {
        log_info("{}: it has no USE, so '{}' is taken for the name of its own schema",
                 spec_.template_file.filename().string(), parsed.inferred_schema);
      }
      shape.blueprint = std::move(parsed.blueprint);
    } catch (const Error& error) {
      throw usage_error("{}: {}", is_live ? "--like: the definition of " + spec_.like : spec_.template_file.string(),
                        error.what());
    }
    shape.blueprint.source = is_live ? "schema " + spec_.like : spec_.template_file.filename().string();
    shape.tables = shape.blueprint.tables.size();
  }
  if (shape.schemas > kMostTables / shape.tables)
    throw usage_error("--schemas times --tables is past the limit of {} tables", format_count(kMostTables));
  if (log_notes && std::ranges::none_of(shape.blueprint.tables, &TableModel::innodb))
    log_warning("none of these tables is InnoDB's, so they can never cause its dictionary stall");
  for (const TableModel& table : shape.blueprint.tables) {
    if (!log_notes || table.fallback.empty() || shape.layout == Layout::file_per_table) continue;
    log_info("{} cannot share a tablespace ({}), so it gets files of its own",
             table.name.empty() ? "the table" : table.name, table.fallback);
  }
  return shape;
}

}  // namespace dictstorm
