#include "dictstorm/study/study_report.h"

#include <algorithm>
#include <set>

#include "dictstorm/report/comparison_report.h"
#include "dictstorm/report/summary.h"

namespace dictstorm {

namespace {

std::vector<const Metric*> metrics_for(const Study& study, const StudyStep& step) {
  std::vector<const Metric*> metrics = study.metrics;
  std::erase_if(metrics, [&](const Metric* metric) {
    return !step_gives(step.action, *metric, study.variants.front().steps) ||
           (metric->name == "seconds" && step.action == Action::run);
  });
  if (!metrics.empty()) return metrics;
  const std::vector<std::string_view> usual[] = {
      {"seconds", "rate"},
      {"rate", "p99", "eviction_stalls", "stall_max", "table_opens_per_query", "errors"},
      {"shutdown", "first_query", "peak_memory"},
      {"files", "bytes_per_table", "gzip_ratio", "lz4_ratio", "zstd_ratio"},
      {"seconds", "rate"}};
  for (const std::string_view name : usual[static_cast<std::size_t>(step.action)])
    metrics.push_back(&find_metric(name));
  return metrics;
}

/// Empty if any repeat's value is unknown.
std::vector<double> values_of(const std::vector<Result>& repeats, const Metric& metric) {
  std::vector<double> values;
  for (const Result& result : repeats) {
    const auto value = metric.value(result);
    if (!value) return {};
    values.push_back(*value);
  }
  return values;
}

std::string cell(const std::vector<Result>& repeats, const Metric& metric) {
  const std::vector<double> values = values_of(repeats, metric);
  if (values.empty()) return std::string(kUnknown);
  const double mean = estimate_mean(values).mean;
  const auto [low, high] = std::ranges::minmax(values);
  return format_metric(metric.unit, mean) + (high > low ? fmt::format(" ±{:.0f}%", 50 * (high - low) / mean) : "");
}

Section comparison_section(const Study& study, const StudyResults& results) {
  Section section{.title = "Results", .table = {.header = {"step", "metric"}}};
  for (const Variant& variant : study.variants) section.table.header.push_back(variant.name);
  const auto add_row = [&](const std::string& step, std::string_view label,
                           const std::function<std::string(std::size_t)>& of_variant) {
    auto& row = section.table.rows.emplace_back(std::vector{step, std::string(label)});
    for (std::size_t variant = 0; variant < results.size(); ++variant) row.push_back(of_variant(variant));
  };
  for (std::size_t index = 0; index < results.front().size(); ++index) {
    const StudyStep& step = study.variants.front().steps[index];
    for (const Metric* metric : metrics_for(study, step))
      add_row(step.name, metric->name, [&](std::size_t variant) { return cell(results[variant][index], *metric); });
    if (results.size() < 2 || !results.front()[index].front().totals.per_second) continue;
    std::vector<Comparison> against_first;
    for (const auto& variant : results)
      against_first.push_back(compare_results(results.front()[index], variant[index]));
    add_row(step.name, "rate against the first", [&](std::size_t variant) {
      return variant == 0 ? "" : describe_change(against_first[variant].metrics.front());
    });
    add_row(step.name, "verdict", [&](std::size_t variant) {
      return variant == 0 ? "" : std::string(names_of(Verdict{})[against_first[variant].verdict]);
    });
  }
  if (study.repeats > 1)
    section.paragraphs.push_back(
        fmt::format("Each figure is the mean of {} repeats, ± half their range.", study.repeats));
  if (results.size() > 1 &&
      std::ranges::any_of(section.table.rows, [](const auto& row) { return row[1] == "verdict"; }))
    section.paragraphs.emplace_back(
        "Intervals are 95%. A verdict weighs rate, p99, stalled time, table opens and errors, as `compare` does.");
  return section;
}

Section fit_section(const Study& study, const Fit& fit, const StudyResults& results, std::uint64_t forecast_tables) {
  const Metric& metric = find_metric(fit.metric);
  const auto& steps = study.variants.front().steps;
  const auto step =
      std::ranges::find_if(steps, [&](const StudyStep& each) { return step_gives(each.action, metric, steps); });
  Section section{.title = fmt::format("{} against the number of tables", metric.name),
                  .table = {.header = {"variant", "tables", "measured", "curve", "off by"}}};
  std::vector<double> tables;
  std::vector<double> measured;
  std::vector<double> fitted_x;
  std::vector<double> fitted_y;
  for (std::size_t variant = 0; variant < results.size() && step != steps.end(); ++variant) {
    const std::vector<Result>& repeats = results[variant][static_cast<std::size_t>(step - steps.begin())];
    tables.push_back(static_cast<double>(repeats.front().dataset.value_or(DatasetSummary{}).tables));
    measured.push_back(estimate_mean(values_of(repeats, metric)).mean);
    if (study.variants[variant].name == fit.held_out || measured.back() <= 0) continue;
    fitted_x.push_back(tables.back());
    fitted_y.push_back(measured.back());
  }
  const auto curve = fit_power_law(fitted_x, fitted_y);
  if (!curve)
    return {.title = section.title,
            .paragraphs = {"Fewer than two sizes gave a value above 0, so there is no curve. Try a larger --scale."}};
  for (std::size_t variant = 0; variant < results.size(); ++variant) {
    const std::string& name = study.variants[variant].name;
    section.table.rows.push_back(
        {name + (name == fit.held_out ? " (left out of the fit)" : ""), format_number(tables[variant]),
         format_metric(metric.unit, measured[variant]), format_metric(metric.unit, (*curve)(tables[variant])),
         measured[variant] > 0 ? fmt::format("{:+.0f}%", 100 * ((*curve)(tables[variant]) / measured[variant] - 1))
                               : "-"});
  }
  const auto size = static_cast<double>(forecast_tables);
  section.paragraphs = {
      fmt::format("The fitted curve grows with the number of tables to the power {:.2f}.", curve->exponent),
      fmt::format("Forecast, not a measurement: {} with {}, if the load opens them all between two eviction passes. "
                  "That is {} times the largest size "
                  "measured; --forecast sets it.",
                  format_metric(metric.unit, (*curve)(size)), count_of(forecast_tables, "table"),
                  format_number(size / std::ranges::max(tables)))};
  return section;
}

Section notes_section(const Study& study, const StudyResults& results) {
  Section section{.title = "Gates and warnings"};
  std::set<std::string> seen;
  for (std::size_t variant = 0; variant < results.size(); ++variant) {
    for (std::size_t step = 0; step < results[variant].size(); ++step) {
      const std::string label =
          fmt::format("{}, {}", study.variants[variant].name, study.variants[variant].steps[step].name);
      for (const Result& result : results[variant][step]) {
        for (const GateOutcome& gate : result.gates)
          section.table.rows.push_back({gate.failed ? "FAILED" : "passed", label, describe(gate)});
        for (const Warning& warning : result.warnings) {
          // A study chooses its length and its cache sizes on purpose.
          if (!is_one_of(warning.id, {"short-run", "fits-cache", "memory-growing"}) &&
              seen.insert(label + warning.id).second)
            section.paragraphs.push_back(label + ": " + warning.message);
        }
      }
    }
  }
  return section;
}

}  // namespace

Document describe(const Study& study, const StudyResults& results, std::uint64_t forecast_tables) {
  std::set<std::string> versions;
  for (const auto& variant : results) {
    for (const auto& step : variant) versions.insert(step.front().server.version.value_or(std::string(kUnknown)));
  }
  Document document{
      {.paragraphs = {std::string(trim(fmt::format("{} Server: {}.", study.question, fmt::join(versions, ", "))))}},
      comparison_section(study, results)};
  if (study.fit) document.push_back(fit_section(study, *study.fit, results, forecast_tables));
  document.push_back(notes_section(study, results));
  return without_empty(document);
}

}  // namespace dictstorm
