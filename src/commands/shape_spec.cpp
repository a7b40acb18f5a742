#include "dictstorm/commands/shape_spec.h"

#include "dictstorm/base/log.h"
#include "dictstorm/base/units.h"
#include "dictstorm/probe/inventory.h"

namespace dictstorm {
namespace {

void log_skipped(const fs::path& file, const std::vector<SkippedStatement>& skipped, bool with_lines) {
  std::map<std::string, std::vector<std::uint64_t>> lines;
  for (const SkippedStatement& statement : skipped) lines[statement.what].push_back(statement.line);
  constexpr std::size_t kMostNamed = 8;
  for (const auto& [what, at] : lines) {
    const std::string places = fmt::format(
        "line{} {}{}", at.size() == 1 ? "" : "s", fmt::join(std::span(at).first(std::min(at.size(), kMostNamed)), ", "),
        at.size() > kMostNamed ? fmt::format(" and {} more", at.size() - kMostNamed) : "");
    log_info("{}: skipped {}, {}", file.string(), what, with_lines ? places : count_of(at.size(), "time"));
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
          path_option("template", "FILE|DIR", "Give every schema the objects of this script, dump or dump folder",
                      spec.template_file),
          text_option("template-schema", "NAME", "Which schema to take, where the template has several",
                      spec.template_schema),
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

void ShapeSpec::read() {
  const bool templated = !template_file.empty() || !like.empty();
  if (!template_file.empty() && !like.empty()) throw usage_error("--like is a template already; leave out --template");
  if (template_file.empty() && !template_schema.empty()) throw usage_error("--template-schema needs --template");
  if (shape.dense) check_dense(*this);
  if (shape.schemas == 0) throw usage_error("--schemas is required, as in --schemas 30 --tables 1000");
  if (!templated && shape.tables == 0)
    throw usage_error("--tables, --template or --like is required, as in --schemas 30 --tables 1000");
  if (templated && (shape.tables > 0 || !columns.empty())) {
    throw usage_error("{} brings its own tables; leave out {}", like.empty() ? "--template" : "--like",
                      shape.tables > 0 ? "--tables" : "--columns");
  }
  if (shape.layout != Layout::general && shape.schemas_per_tablespace != 1)
    throw usage_error("--schemas-per-tablespace needs --layout general");
  if (!like.empty()) return;
  if (templated) source = std::make_shared<TemplateSource>(read_template(template_file, template_schema));
  if (!templated) resolve({}, false);
}

void ShapeSpec::read_like(ServerSession& session) {
  if (!like.empty() && !source)
    source = std::make_shared<TemplateSource>(TemplateSource{{{"", dump_schema(session, like)}}});
}

Shape ShapeSpec::resolve(Dialect dialect, bool log_notes) const {
  if (!like.empty() && !source)
    throw usage_error("like needs the server that has {}; here, give its dump as a template", like);
  Shape full = shape;
  const bool is_live = !like.empty();
  if (full.dense) {
    full.blueprint = dense_table(table_options, dialect);
    if (!chose_schemas_per_tablespace) full.schemas_per_tablespace = schemas_to_fill_a_tablespace(full);
  } else if (template_file.empty() && !is_live) {
    full.blueprint = repeated_table(columns, table_options, dialect);
  } else {
    ParsedTemplate parsed = with_place(is_live ? "--like: the definition of " + like : template_file.string(),
                                       [&] { return parse_template(*source, table_options, dialect); });
    if (log_notes && !is_live) log_skipped(template_file, parsed.skipped, source->files.size() == 1);
    if (log_notes && !parsed.inferred_schema.empty()) {
      log_info("{}: it has no USE, so '{}' is taken for the name of its own schema", template_file.filename().string(),
               parsed.inferred_schema);
    }
    full.blueprint = std::move(parsed.blueprint);
    full.blueprint.source =
        is_live ? "schema " + like
                : (template_file.has_filename() ? template_file : template_file.parent_path()).filename().string();
    full.tables = full.blueprint.tables.size();
  }
  if (full.schemas > kMostTables / full.tables)
    throw usage_error("--schemas times --tables is past the limit of {} tables", format_count(kMostTables));
  if (log_notes && std::ranges::none_of(full.blueprint.tables, &TableModel::innodb))
    log_warning("none of these tables is InnoDB's, so they can never cause its dictionary stall");
  constexpr std::size_t kMostNamed = 10;
  std::size_t apart = 0;
  for (const TableModel& table : full.blueprint.tables) {
    if (!log_notes || table.fallback.empty() || full.layout == Layout::file_per_table || ++apart > kMostNamed) continue;
    log_info("{} cannot share a tablespace ({}), so it gets files of its own",
             table.name.empty() ? "the table" : table.name, table.fallback);
  }
  if (apart > kMostNamed) log_info("the same goes for {} more", format_count(apart - kMostNamed));
  return full;
}

}  // namespace dictstorm
