#include "dictstorm/base/units.h"
#include "dictstorm/schema/template_names.h"
#include "experiment/search.h"

namespace dictstorm {
namespace {

/// In lower case, and with `{table}` for that placeholder.
std::set<std::string> tables_named(const Script& script, const Dialect& dialect) {
  std::set<std::string> names;
  for (const Script::Statement& statement : script.statements) {
    if (statement.sql.names_a_table()) names.emplace("{table}");
    const Tokens tokens = first_statement(statement.text, dialect);
    const std::vector<bool> is_table = table_positions(tokens);
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      if (is_table[index] && tokens[index].is_name()) names.insert(to_lower(tokens[index].value()));
    }
  }
  return names;
}

}  // namespace

void fit_to_scripts(Scenario& scenario, const WorkloadSpec& workload, const Shape& shape) {
  if (workload.scripts.empty() || workload.mix.size() > 1) return;
  std::set<std::string> own{"{table}"};
  for (std::uint64_t table = 0; table < shape.tables; ++table) own.insert(to_lower(shape.table_name(table)));
  std::set<std::string> reached;
  double opens = 0;
  double weights = 0;
  for (const ScriptSource& source : workload.scripts) {
    std::set<std::string> names = tables_named(parse_script(source, scenario.dialect), scenario.dialect);
    std::erase_if(names, [&](const std::string& name) { return !own.contains(name); });
    opens += source.weight * as_real(names.size());
    weights += source.weight;
    reached.merge(names);
  }
  // Views and procedures hide their tables.
  if (reached.empty()) return;
  scenario.traffic.rate *= opens / weights;
  const double share = reached.contains("{table}") ? 1 : as_real(reached.size()) / scenario.tenant.tables;
  Tenant& tenant = scenario.tenant;
  for (double* count : {&tenant.tables, &tenant.evictable_tables, &tenant.evictable_entries, &tenant.never_evicted})
    *count *= share;
}

}  // namespace dictstorm
