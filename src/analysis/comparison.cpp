#include "dictstorm/analysis/comparison.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "dictstorm/base/units.h"

namespace dictstorm {

namespace {

/// How one metric is judged.
struct Rule {
  std::string_view name;
  bool relative;
  bool higher_is_better;
  double tolerance;  ///< In logarithms if relative.
  /// How much whole runs differ, as a standard deviation, beyond what their own seconds show. A single run cannot
  /// measure this, and a few runs can agree by luck.
  double run_to_run;
  std::optional<double> (*of_interval)(const Interval&);
};

std::vector<Rule> rules(double tolerance) {
  using Value = std::optional<double>;
  return {
      {"rate", true, true, std::log1p(tolerance), 0.06, [](const Interval& i) { return Value(i.per_second()); }},
      {"p99", true, false, std::log1p(5 * tolerance), 0.25,
       [](const Interval& i) { return i.latency_ms ? Value(i.latency_ms->p99 / 1000) : std::nullopt; }},
      {"stalled_share", false, false, tolerance / 20, 0.001,
       [](const Interval& i) { return Value(i.seconds > 0 ? i.stalled_s / i.seconds : 0); }},
      {"table_opens_per_query", false, false, tolerance / 2, 0.01, nullptr},
      {"error_rate", false, false, tolerance / 100, 0, nullptr},
  };
}

std::optional<Estimate> estimate_side(std::span<const Result> results, const Rule& rule) {
  constexpr double kFreedomOfAssumption = 30;
  std::vector<double> values;
  for (const Result& result : results) {
    const auto value = metric_value(result, rule.name);
    if (!value) return std::nullopt;
    values.push_back(rule.relative ? std::log(std::max(*value, 1e-9)) : *value);
  }
  Estimate estimate = estimate_mean(values);
  if (results.size() == 1 && rule.of_interval == nullptr) estimate.freedom = kFreedomOfAssumption;
  if (results.size() == 1 && rule.of_interval != nullptr) {
    std::vector<double> series;
    for (const Interval& interval : results.front().intervals) {
      if (const auto value = rule.of_interval(interval)) series.push_back(*value);
    }
    const Estimate within = estimate_series_mean(series);
    estimate.variance =
        rule.relative && within.mean > 0 ? within.variance / (within.mean * within.mean) : within.variance;
    estimate.freedom = within.freedom;
  }
  const double floor = rule.run_to_run * rule.run_to_run / static_cast<double>(results.size());
  if (estimate.freedom > 0 && estimate.variance < floor) estimate = {estimate.mean, floor, kFreedomOfAssumption};
  return estimate;
}

MetricChange judge(std::span<const Result> base, std::span<const Result> next, const Rule& rule) {
  MetricChange change{.name = std::string(rule.name), .unit = find_metric(rule.name).unit, .relative = rule.relative};
  const auto left = estimate_side(base, rule);
  const auto right = estimate_side(next, rule);
  const auto level = [&](double value) { return rule.relative ? std::exp(value) : value; };
  const auto shift = [&](double value) { return rule.relative ? std::expm1(value) : value; };
  if (left) change.base = level(left->mean);
  if (right) change.next = level(right->mean);
  if (!left || !right) return change;
  const double difference = right->mean - left->mean;
  change.change = shift(difference);
  const auto range = difference_interval(*left, *right);
  if (!range) return change;
  change.interval = Range{shift(range->low), shift(range->high)};
  if (std::abs(difference) > rule.tolerance && (range->low > 0 || range->high < 0)) {
    change.verdict = (difference > 0) == rule.higher_is_better ? Verdict::better : Verdict::worse;
  } else if (std::abs(difference) <= rule.tolerance && std::max(-range->low, range->high) <= 3 * rule.tolerance) {
    change.verdict = Verdict::no_change;
  }
  return change;
}

Texts workload_of(const Result& result) {
  Texts workload = result.settings;
  std::erase_if(workload, [](const auto& setting) {
    return is_one_of(setting.first, {"seed", "time", "warmup", "loops", "sample-interval"});
  });
  workload["command"] = result.command;
  if (const auto& dataset = result.dataset) {
    workload.insert({{"schemas", format_count(dataset->schemas)},
                     {"tables", format_count(dataset->tables)},
                     {"rows", format_count(dataset->rows)},
                     {"definition", dataset->definition}});
  }
  return workload;
}

Texts variables_of(const Result& result) {
  Texts variables = result.server.variables;
  if (result.dataset) variables["(layout)"] = result.dataset->layout;
  return variables;
}

/// Also lists a name on which one side disagrees with itself.
std::vector<Difference> differences(std::span<const Result> base, std::span<const Result> next,
                                    Texts (*facts)(const Result&)) {
  std::set<std::string> names;
  for (const auto side : {base, next}) {
    for (const Result& result : side) {
      for (const auto& fact : facts(result)) names.insert(fact.first);
    }
  }
  std::vector<Difference> found;
  for (const std::string& name : names) {
    const auto values_in = [&](std::span<const Result> side) {
      std::set<std::string> values;
      for (const Result& result : side) values.insert(lookup(facts(result), name).value_or("none"));
      return values;
    };
    const std::set<std::string> left = values_in(base);
    const std::set<std::string> right = values_in(next);
    if (left != right || left.size() > 1)
      found.push_back({name, fmt::to_string(fmt::join(left, " / ")), fmt::to_string(fmt::join(right, " / "))});
  }
  return found;
}

}  // namespace

Comparison compare_results(std::span<const Result> base, std::span<const Result> next, double tolerance) {
  Comparison comparison{.variables = differences(base, next, variables_of),
                        .workload = differences(base, next, workload_of)};
  comparison.incomplete =
      !std::ranges::all_of(base, &Result::complete) || !std::ranges::all_of(next, &Result::complete);
  for (const Rule& rule : rules(tolerance)) comparison.metrics.push_back(judge(base, next, rule));

  const auto any = [&](Verdict verdict) {
    return std::ranges::count(comparison.metrics, verdict, &MetricChange::verdict) > 0;
  };
  const Verdict throughput = comparison.metrics.front().verdict;
  if (any(Verdict::worse)) {
    comparison.verdict = throughput == Verdict::better && comparison.metrics.back().verdict != Verdict::worse
                             ? Verdict::inconclusive
                             : Verdict::worse;
  } else {
    comparison.verdict = any(Verdict::better) && throughput != Verdict::inconclusive ? Verdict::better : throughput;
  }
  return comparison;
}

}  // namespace dictstorm
