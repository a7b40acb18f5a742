#include "dictstorm/result/costs.h"

#include <cmath>
#include <set>

#include "dictstorm/base/units.h"
#include "dictstorm/schema/ddl.h"
#include "dictstorm/schema/sql_script.h"

namespace dictstorm {
namespace {

/// The tables, by lower-case name, whose statements have AUTO_INCREMENT, and those at either end of a foreign key.
struct Features {
  std::set<std::string> auto_increment;
  std::set<std::string> in_foreign_key;
};

Features features_of(const Shape& shape) {
  Features features;
  for (const Step& step : shape.blueprint.steps) {
    const std::string sql = step_sql(shape, step, 0, "t");
    ScriptReader reader(sql, {});
    const bool is_about_a_table = equals_ignoring_case(sql.substr(0, 13), "CREATE TABLE ") ||
                                  equals_ignoring_case(sql.substr(0, 12), "ALTER TABLE ");
    if (!is_about_a_table) continue;
    const Tokens tokens = reader
                              .next({.ansi_quotes = contains(step.session, "ANSI"),
                                     .backslash_escapes = !contains(step.session, "NO_BACKSLASH")})
                              .value_or(Tokens{});
    const auto name_at = [&](std::size_t index) { return to_lower(bare_name_at(tokens, index)); };
    const std::string own_name = shape.blueprint.repeated ? "" : name_at(2);
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      if (tokens[index].is_any({"AUTO_INCREMENT", "SERIAL"})) features.auto_increment.insert(own_name);
      if (tokens[index].is("REFERENCES")) features.in_foreign_key.insert({own_name, name_at(index + 1)});
    }
  }
  return features;
}

}  // namespace

Width width_of(const Shape& shape) {
  const Features features = features_of(shape);
  const double models = as_real(shape.blueprint.tables.size());
  Width width{0, 0, 0};
  for (const TableModel& table : shape.blueprint.tables) {
    width.columns += as_real(table.column_count) / models;
    width.indexes += as_real(table.indexes) / models;
    width.auto_increment_share += as_real(features.auto_increment.count(to_lower(table.name))) / models;
  }
  return width;
}

std::string describe(const Width& width) {
  return fmt::format("tables of {} and {}, {:.0f}% with AUTO_INCREMENT",
                     count_of(std::llround(width.columns), "column"), count_of(std::llround(width.indexes), "index"),
                     100 * width.auto_increment_share);
}

Tenant tenant_of(const Shape& shape) {
  const Features features = features_of(shape);
  const double copies = shape.blueprint.repeated ? as_real(shape.tables) : 1;
  Tenant tenant{.tables = as_real(shape.tables), .evictable_tables = 0, .evictable_entries = 0};
  for (const TableModel& table : shape.blueprint.tables) {
    if (!table.innodb) continue;
    tenant.hidden_entries += copies * as_real(hidden_fulltext_tables(table.fulltext_indexes));
    if (table.fulltext_indexes > 0 || features.in_foreign_key.contains(to_lower(table.name))) {
      tenant.never_evicted += copies;
    } else {
      tenant.evictable_tables += copies;
      tenant.evictable_entries += copies * as_real(table.partitions);
    }
  }
  return tenant;
}

Costs typical_costs(const Width& width, const Dialect& dialect) {
  // Every table is on one of the lists that freeing a table searches, and one with AUTO_INCREMENT is on two more.
  constexpr double kScanOfOneList = 1.1e-9 / 3;
  const double lists = 1 + 2 * width.auto_increment_share * width.auto_increment_share;
  const double bytes_per_entry = 18'500 + 550 * width.columns + 2150 * width.indexes;
  return {.evict_s = 10e-6 + 2.2e-6 * width.indexes,
          .scan_s = dialect.has_quadratic_eviction() ? kScanOfOneList * lists : 0,
          .bytes_per_entry = bytes_per_entry,
          .bytes_per_handle = 10'000 + 800 * width.columns,
          .basis = Basis::typical,
          .memory_basis = Basis::typical,
          .tables = describe(width),
          .bytes_per_definition = bytes_per_entry / 2};
}

std::uint64_t safe_lowering_step(const Costs& costs, double cached) {
  // Typical costs are a fast machine's.
  const double planned_s = costs.basis == Basis::measured ? 0.5 : 0.25;
  return static_cast<std::uint64_t>(std::max(planned_s / idle_pass_s(costs, cached, 1), 1.0));
}

std::vector<std::string> cost_mismatches(const Costs& costs, const std::optional<Width>& width,
                                         const std::optional<std::string>& server) {
  const auto series = [](const std::string& version) {
    return std::pair(dialect_of(version).product(), version_number(version) / 100);
  };
  std::vector<std::string> found;
  if (width && !costs.tables.empty() && costs.tables != describe(*width))
    found.push_back(
        fmt::format("The costs were measured on another shape: {}, and these are {}.", costs.tables, describe(*width)));
  if (server && !costs.server.empty() && series(costs.server) != series(*server))
    found.push_back(
        fmt::format("The costs were measured on another server version: {}, and this is {}.", costs.server, *server));
  return found;
}

}  // namespace dictstorm
