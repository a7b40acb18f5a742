#include "dictstorm/workload/operation_types.h"

#include <fmt/compile.h>
#include <algorithm>

#include "dictstorm/plan/ddl.h"
#include "dictstorm/plan/row_values.h"
#include "dictstorm/workload/workload.h"

namespace dictstorm {

namespace {

const TableSet& tables_of(const Draw& draw) { return draw.workload.tables(); }

// Only the types that change data use these two, and they run only on a dataset.
const Shape& shape_of(const Draw& draw) { return draw.workload.shape(); }
const TableModel& model_of(const Draw& draw) { return shape_of(draw).model(draw.table.table); }

void open_table(const Draw& draw, Operation& out) {
  shape_of(draw).append_qualified_name(draw.table, out.sql);
  out.table = shape_of(draw).index_of(draw.table);
}

void append_insert_lists(const TableModel& model, std::uint64_t row, Operation& out) {
  for (const bool values : {false, true}) {
    out.append(values ? ") VALUES (" : " (");
    std::string_view separator;
    for (const Column& column : model.columns) {
      if (column.auto_increment) continue;
      out.append(std::exchange(separator, ","));
      values ? append_value(column, row, out.sql) : out.append(column.name);
    }
  }
  out.append(")");
}

/// A row's number beyond those that `--rows` made.
std::uint64_t fresh_row(Draw& draw) {
  constexpr std::uint64_t kFreshValues = 2'000'000'000;
  return shape_of(draw).rows + 1 + draw.random.below(kFreshValues);
}

void select_row(Draw& draw, Operation& out) {
  tables_of(draw).build_read(draw.table, draw.row, draw.random, out);
  out.table = tables_of(draw).index_of(draw.table);
}

void insert(Draw& draw, Operation& out) {
  out.append("INSERT INTO ");
  open_table(draw, out);
  append_insert_lists(model_of(draw), fresh_row(draw), out);
}

void update(Draw& draw, Operation& out) {
  const std::vector<Column>& columns = model_of(draw).columns;
  const auto plain = std::ranges::find(columns, false, &Column::in_key);
  const Column& column = plain != columns.end() ? *plain : columns.front();
  out.append("UPDATE ");
  open_table(draw, out);
  fmt::format_to(fmt::appender(out.sql), FMT_COMPILE(" SET {}="), column.name);
  append_value(column, column.in_key ? draw.row : fresh_row(draw), out.sql);
  append_row_choice(model_of(draw), draw.row, out.sql);
}

/// Takes the newest row, so that deletes undo inserts and leave the rows that reads look for.
void erase(Draw& draw, Operation& out) {
  const std::vector<Column>& columns = model_of(draw).columns;
  out.append("DELETE FROM ");
  open_table(draw, out);
  if (const auto key = std::ranges::find(columns, true, &Column::in_key); key != columns.end())
    fmt::format_to(fmt::appender(out.sql), FMT_COMPILE(" ORDER BY {} DESC"), key->name);
  out.append(" LIMIT 1");
}

std::string name_pattern(const Draw& draw) { return quote_string(escape_like(tables_of(draw).table_name(draw.table))); }

void show_tables(Draw& draw, Operation& out) {
  out.append(fmt::format("SHOW TABLES FROM {} LIKE {}", tables_of(draw).schema_identifier(draw.table.schema),
                         name_pattern(draw)));
}

void all_tables(Draw& draw, Operation& out) {
  out.append("SELECT table_name FROM information_schema.tables WHERE table_name LIKE " + name_pattern(draw));
}

void schema_tables(Draw& draw, Operation& out) {
  all_tables(draw, out);
  out.append(" AND table_schema = " + quote_string(tables_of(draw).schema_name(draw.table.schema)));
}

/// Makes a table like the dataset's own, or beside a template's tables the smallest that can stall.
void churn(Draw& draw, Operation& out) {
  const Shape& shape = shape_of(draw);
  const Step create =
      shape.blueprint.repeated
          ? shape.blueprint.steps.front()
          : Step{fmt::format("CREATE TABLE {}.{} (id INT AUTO_INCREMENT PRIMARY KEY) ENGINE=InnoDB TABLESPACE {}",
                             kSchemaHole, kTableHole, kTablespaceHole)};
  const std::string name = draw.workload.churn_prefix() + std::to_string(draw.number);
  const std::string qualified = shape.schema_name(draw.table.schema) + "." + name;
  out.append(step_sql(shape, create, draw.table.schema, name));
  out.end_statement();
  out.append("INSERT INTO " + qualified);
  append_insert_lists(shape.blueprint.repeated ? shape.model(0) : TableModel{}, 1, out);
  out.end_statement();
  out.append("DROP TABLE " + qualified);
}

void user_sql(Draw& draw, Operation& out) {
  const std::vector<UserStatement>& statements = draw.workload.statements();
  const UserStatement& statement = statements[draw.random.below(statements.size())];
  const auto key = tables_of(draw).key_of(draw.table, draw.row, draw.random);
  if (key || !statement.needs_key()) {
    statement.fill(tables_of(draw), draw.table, key.value_or(0), out);
    return;
  }
  select_row(draw, out);
  out.is_only_a_lookup = true;
}

template <auto... Builders>
void one_of(Draw& draw, Operation& out) {
  constexpr std::array kBuilders{Builders...};
  kBuilders[draw.random.below(kBuilders.size())](draw, out);
}

/// A new type goes at the end: the places of the others are their `Kind`.
constexpr OperationType kTypes[] = {
    {.name = "read", .build = select_row, .is_short = true},
    {.name = "write", .build = one_of<insert, update, erase>, .is_short = true, .writes_rows = true},
    {.name = "insert", .build = insert, .is_short = true, .writes_rows = true},
    {.name = "update", .build = update, .is_short = true, .writes_rows = true},
    {.name = "delete", .build = erase, .is_short = true, .writes_rows = true},
    {.name = "metadata", .build = one_of<show_tables, schema_tables, all_tables>},
    {.name = "show-tables", .build = show_tables},
    {.name = "schema-tables", .build = schema_tables},
    {.name = "all-tables", .build = all_tables},
    {.name = "churn", .build = churn, .makes_tables = true},
    {.name = "sql", .build = user_sql},
};

}  // namespace

const OperationType& type_of(Kind kind) { return kTypes[static_cast<std::size_t>(kind)]; }

std::vector<std::string_view> kind_names() {
  std::vector<std::string_view> names(std::size(kTypes));
  std::ranges::transform(kTypes, names.begin(), &OperationType::name);
  return names;
}

Kind parse_kind(std::string_view name) { return static_cast<Kind>(index_of_name(name, kind_names())); }

}  // namespace dictstorm
