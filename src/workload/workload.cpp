#include "dictstorm/workload/workload.h"

#include <fmt/compile.h>
#include <algorithm>

#include "dictstorm/plan/ddl.h"
#include "dictstorm/plan/row_values.h"

namespace dictstorm {

namespace {

void put(fmt::memory_buffer& sql, std::string_view text) { sql.append(text); }

Kind resolve(Kind kind, Random& random) {
  if (kind != Kind::write && kind != Kind::metadata) return kind;
  return static_cast<Kind>(static_cast<std::uint64_t>(kind) + 1 + random.below(3));
}

void append_row_choice(const TableModel& model, std::uint64_t row, fmt::memory_buffer& sql) {
  if (!has_key(model)) {
    put(sql, " LIMIT 1");
    return;
  }
  put(sql, " WHERE ");
  append_key_condition(model, row, sql);
}

void append_insert_lists(const TableModel& model, std::uint64_t row, fmt::memory_buffer& sql) {
  for (const bool values : {false, true}) {
    put(sql, values ? ") VALUES (" : " (");
    std::string_view separator;
    for (const Column& column : model.columns) {
      if (column.auto_increment) continue;
      put(sql, std::exchange(separator, ","));
      values ? append_value(column, row, sql) : put(sql, column.name);
    }
  }
  put(sql, ")");
}

}  // namespace

Workload::Workload(Shape shape, WorkloadSpec spec, std::string churn_prefix)
    : shape_(std::move(shape)),
      spec_(std::move(spec)),
      picker_(spec_.pattern, spec_.skew == Skew::tenants ? shape_.schemas : shape_.total_tables()),
      churn_prefix_(std::move(churn_prefix)) {
  if (spec_.mix.empty()) spec_.mix = {{spec_.sql.empty() ? Kind::read : Kind::sql}};
  const Blueprint& blueprint = shape_.blueprint;
  for (std::uint64_t table = 0; table < blueprint.tables.size(); ++table) {
    const TableModel& model = blueprint.tables[table];
    if (model.fillable && (!model.has_triggers || spec_.write_triggers)) writable_.push_back(table);
  }
  if (writable_.empty() && includes(is_write)) {
    throw usage_error(
        "--mix: no table of this dataset can be written to. Each has a trigger (--write-triggers allows "
        "those) or a required column of a type that dictstorm cannot fill.");
  }
  churn_table_ =
      blueprint.repeated
          ? blueprint.steps.front()
          : Step{fmt::format("CREATE TABLE {}.{} (id INT AUTO_INCREMENT PRIMARY KEY) ENGINE=InnoDB TABLESPACE {}",
                             kSchemaHole, kTableHole, kTablespaceHole)};
}

bool Workload::includes(bool (*test)(Kind)) const { return std::ranges::any_of(spec_.mix, test, &Share::kind); }

std::size_t Workload::choose(std::uint64_t operation) const {
  if (spec_.mix.size() == 1) return 0;
  double point = Random(~spec_.pattern.seed, operation).unit();
  for (std::size_t part = 0; part + 1 < spec_.mix.size(); ++part) {
    point -= spec_.mix[part].share;
    if (point < 0) return part;
  }
  return spec_.mix.size() - 1;
}

std::uint64_t Workload::render(std::size_t part, std::uint64_t operation, fmt::memory_buffer& sql) const {
  Random random(spec_.pattern.seed + (std::uint64_t{part} << 56), operation);
  const std::uint64_t picked = picker_.pick(operation, random);
  TableId id = spec_.skew == Skew::tenants ? TableId{picked, random.below(shape_.tables)} : shape_.table_at(picked);
  const std::uint64_t row = 1 + random.below(shape_.rows);
  const Kind kind = resolve(spec_.mix[part].kind, random);
  sql.clear();
  if (kind == Kind::read) {
    const TableModel& model = shape_.model(id.table);
    fmt::format_to(fmt::appender(sql), FMT_COMPILE("SELECT {} FROM "), model.select_list);
    shape_.append_qualified_name(id, sql);
    append_row_choice(model, row, sql);
  } else if (is_write(kind)) {
    if (!shape_.blueprint.repeated) id.table = writable_[id.table % writable_.size()];
    render_write(kind, id, row, random, sql);
  } else if (kind == Kind::churn) {
    render_churn(id, operation, sql);
  } else if (kind == Kind::sql) {
    render_user_sql(spec_.sql[random.below(spec_.sql.size())], id, row, sql);
  } else {
    render_metadata(kind, id, sql);
  }
  return id.schema * shape_.tables + id.table;
}

void Workload::render_write(Kind kind, TableId id, std::uint64_t row, Random& random, fmt::memory_buffer& sql) const {
  constexpr std::uint64_t kFreshValues = 2'000'000'000;
  const TableModel& model = shape_.model(id.table);
  const std::uint64_t fresh = shape_.rows + 1 + random.below(kFreshValues);
  put(sql, kind == Kind::insert ? "INSERT INTO " : kind == Kind::update ? "UPDATE " : "DELETE FROM ");
  shape_.append_qualified_name(id, sql);
  const auto key = std::ranges::find(model.columns, true, &Column::in_key);
  if (kind == Kind::insert) {
    append_insert_lists(model, fresh, sql);
  } else if (kind == Kind::update) {
    const auto plain = std::ranges::find(model.columns, false, &Column::in_key);
    const Column& column = plain != model.columns.end() ? *plain : model.columns.front();
    fmt::format_to(fmt::appender(sql), FMT_COMPILE(" SET {}="), column.name);
    append_value(column, column.in_key ? row : fresh, sql);
    append_row_choice(model, row, sql);
  } else {
    // The newest row goes, so that deletes undo inserts and leave the rows that reads look for.
    if (key != model.columns.end()) fmt::format_to(fmt::appender(sql), FMT_COMPILE(" ORDER BY {} DESC"), key->name);
    put(sql, " LIMIT 1");
  }
}

void Workload::render_metadata(Kind kind, TableId id, fmt::memory_buffer& sql) const {
  const std::string schema = shape_.schema_name(id.schema);
  const std::string pattern = quote_string(replace_all(shape_.table_name(id.table), "_", "\\_"));
  if (kind == Kind::show_tables) {
    put(sql, fmt::format("SHOW TABLES FROM {} LIKE {}", schema, pattern));
    return;
  }
  put(sql, "SELECT table_name FROM information_schema.tables WHERE table_name LIKE " + pattern);
  if (kind == Kind::schema_tables) put(sql, " AND table_schema = " + quote_string(schema));
}

void Workload::render_churn(TableId id, std::uint64_t operation, fmt::memory_buffer& sql) const {
  const std::string name = churn_prefix_ + std::to_string(operation);
  const std::string qualified = shape_.schema_name(id.schema) + "." + name;
  put(sql, step_sql(shape_, churn_table_, id.schema, name) + "; INSERT INTO " + qualified);
  append_insert_lists(shape_.blueprint.repeated ? shape_.model(0) : TableModel{}, 1, sql);
  put(sql, "; DROP TABLE " + qualified);
}

void Workload::render_user_sql(std::string_view text, TableId id, std::uint64_t row, fmt::memory_buffer& sql) const {
  const std::string table = shape_.table_name(id.table);
  std::string filled =
      replace_all(replace_all(text, "{id}", std::to_string(row)), "{schema}", shape_.schema_name(id.schema));
  // Holes stand in first, so that a table's own name is never taken for a placeholder.
  filled = replace_all(replace_all(filled, "'{table}'", kSchemaHole), ".{table}", kTableHole);
  filled = replace_all(replace_all(filled, ".`{table}`", kTableHole), "{table}", kTablespaceHole);
  filled =
      replace_all(replace_all(filled, kSchemaHole, quote_string(table)), kTableHole, "." + quote_identifier(table));
  put(sql, replace_all(filled, kTablespaceHole, shape_.qualified_name(id)));
}

}  // namespace dictstorm
