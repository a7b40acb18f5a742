#include "dictstorm/plan/shape.h"

#include <fmt/compile.h>
#include <algorithm>

namespace dictstorm {

std::uint64_t Shape::tablespaces_holding(std::uint64_t schema_count) const {
  return layout == Layout::general && schema_count > 0 ? tablespace_of(schema_count - 1) + 1 : 0;
}

std::string Shape::schema_name(std::uint64_t schema) const { return fmt::format("{}_{}", name, schema + 1); }

std::string Shape::tablespace_name(std::uint64_t tablespace) const {
  return fmt::format("{}_ts{}", name, tablespace + 1);
}

std::string Shape::table_name(std::uint64_t table) const {
  return blueprint.repeated ? fmt::format("t{}", table + 1) : blueprint.tables[table].name;
}

void Shape::append_qualified_name(TableId id, fmt::memory_buffer& out) const {
  if (blueprint.repeated) {
    fmt::format_to(fmt::appender(out), FMT_COMPILE("{}_{}.t{}"), name, id.schema + 1, id.table + 1);
    return;
  }
  fmt::format_to(fmt::appender(out), FMT_COMPILE("{}_{}.`"), name, id.schema + 1);
  for (const char c : blueprint.tables[id.table].name) {
    if (c == '`') out.push_back(c);
    out.push_back(c);
  }
  out.push_back('`');
}

std::string Shape::qualified_name(TableId id) const {
  fmt::memory_buffer out;
  append_qualified_name(id, out);
  return fmt::to_string(out);
}

std::optional<std::uint64_t> index_in_name(std::string_view name, std::string_view prefix) {
  if (!name.starts_with(prefix) || name.substr(prefix.size()).starts_with('0')) return std::nullopt;
  const auto number = whole_number<std::uint64_t>(name.substr(prefix.size()));
  return number ? std::optional(*number - 1) : std::nullopt;
}

void check_dataset_name(std::string_view name) {
  constexpr std::size_t kLongest = 32;
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  const bool plain = std::ranges::all_of(name, [&](char c) { return is_letter(c) || is_digit(c) || c == '_'; });
  if (name.empty() || name.size() > kLongest || !plain || !is_letter(name.front())) {
    throw usage_error("'{}' is not a dataset name; use up to {} lower-case letters, digits and _, a letter first", name,
                      kLongest);
  }
  if (name == "innodb" || name.starts_with("innodb_")) {
    throw usage_error("'{}' is not a dataset name: the server reserves tablespace names that start with innodb_", name);
  }
}

std::vector<std::string> shape_differences(const Shape& existing, const Shape& wanted) {
  std::vector<std::string> lines;
  const auto compare = [&](std::string_view what, const auto& describe) {
    if (describe(existing) == describe(wanted)) return;
    lines.push_back(fmt::format("{}: it has {}, and you asked for {}", what, describe(existing), describe(wanted)));
  };
  compare("--tables", [](const Shape& shape) { return shape.tables; });
  compare("--dense", [](const Shape& shape) { return shape.dense; });
  compare("--layout", [](const Shape& shape) { return names_of(shape.layout)[shape.layout]; });
  compare("--schemas-per-tablespace", [](const Shape& shape) { return shape.schemas_per_tablespace; });
  compare("--rows", [](const Shape& shape) { return shape.rows; });
  compare("--write-triggers", [](const Shape& shape) { return shape.fill_tables_with_triggers; });
  compare("definition (--template, --columns, --table-options)", [](const Shape& shape) {
    return shape.blueprint.repeated ? shape.blueprint.source : "template " + shape.blueprint.fingerprint;
  });
  return lines;
}

}  // namespace dictstorm
