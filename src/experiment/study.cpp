#include "experiment/study.h"

#include <algorithm>

namespace dictstorm {

bool step_gives(Action action, const Metric& metric, const std::vector<TrialStep>& steps) {
  if (is_one_of(metric.name, {"shutdown", "first_query", "peak_memory"})) return action == Action::restart;
  if (is_one_of(metric.name, {"files", "bytes_per_table"}) || metric.name.ends_with("_ratio"))
    return action == Action::footprint;
  if (action == Action::restart || action == Action::footprint) return false;
  // Stalls among DDL are another matter than stalls under load, so a study that has runs is judged by those.
  return action == Action::run || metric.name.starts_with("error") || metric.name == "seconds" ||
         std::ranges::count(steps, Action::run, &TrialStep::action) == 0;
}

std::string trial_label(const Study& study, std::size_t variant, std::size_t step, std::optional<std::size_t> repeat) {
  const Variant& chosen = study.variants[variant];
  return fmt::format("{}, {}{}", chosen.name, chosen.steps[step].name,
                     repeat && study.repeats > 1 ? fmt::format(", repeat {}", *repeat + 1) : "");
}

std::size_t require_measured(const Study& study, const Metric& metric) {
  const std::vector<TrialStep>& steps = study.variants.front().steps;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (step_gives(steps[index].action, metric, steps)) return index;
  }
  throw usage_error("no step of this study measures {}", metric.name);
}

}  // namespace dictstorm
