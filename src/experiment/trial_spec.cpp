#include "dictstorm/base/log.h"
#include "dictstorm/commands/outlook.h"
#include "experiment/runner.h"
#include "experiment/search.h"

namespace dictstorm {

Options trial_options(TrialSpec& spec) {
  Options load = run_options_named(
      spec.load, {"rate", "time", "warmup", "connections", "distribution", "pareto-h", "zipf-exponent", "skew", "seed",
                  "mix", "sql", "script", "allow-writes", "connect", "prepared", "loops", "stall-threshold"});
  std::ranges::find(load, "rate", &Option::name)->help = "Operations a second, over all tenants";
  std::ranges::find(load, "time", &Option::name)->help = "How long each run takes (default 150s)";
  const Options own{
      duration_option("budget", "How long it may all take", spec.budget, 1s),
      costs_option(spec.load.costs),
      repeating_option("set", "NAME=VALUE", "A server option for the sandbox",
                       [&spec](std::string_view text) { add_setting(spec.settings, text); }),
      server_config_option(spec.server_config),
      path_option("mysqld", "FILE", "The server program for the sandbox", spec.mysqld),
      path_option("dir", "DIR", "Where the sandbox and the progress go meanwhile (default: here)", spec.folder)};
  return shape_options(spec.shape) + load + own;
}

void check_trials(const TrialSpec& spec, const std::vector<Gate>& gates) {
  if (!spec.load.replay.rate)
    throw usage_error("--rate is required: the operations a second that the tenants send in all");
  std::ranges::for_each(gates, require_searchable);
  if (spec.load.replay.time < 48s &&
      std::ranges::any_of(gates, [](const Gate& gate) { return gate.metric->name != "peak_memory"; }))
    log_warning("--time is less than MySQL's 47 s between eviction passes, so a run can pass only because it saw none");
  spec.load.check();
  std::error_code reported_below;
  fs::create_directories(spec.folder, reported_below);
  require_writable(spec.folder / "progress");
}

void choose_layout(ShapeSpec& shape, bool layout_given, const Dialect& dialect) {
  if (!layout_given && !dialect.has_general_tablespaces()) shape.shape.layout = Layout::file_per_table;
  if (shape.shape.layout == Layout::general && !shape.chose_schemas_per_tablespace)
    shape.shape.schemas_per_tablespace = schemas_to_fill_a_tablespace(shape.resolve(dialect, false));
}

}  // namespace dictstorm
