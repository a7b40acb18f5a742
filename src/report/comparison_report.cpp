#include "dictstorm/report/comparison_report.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "dictstorm/base/units.h"
#include "dictstorm/report/summary.h"

namespace dictstorm {

namespace {

Section differences_section(std::string title, const std::vector<Difference>& differences) {
  Section section{.title = std::move(title), .table = {.header = {"name", "base", "new"}}};
  for (const Difference& difference : differences)
    section.table.rows.push_back({difference.name, difference.base, difference.next});
  return section;
}

/// Of a long list such as optimizer_switch, the items that the other side lacks.
std::string distinctive_part(const std::string& list, const std::string& other) {
  constexpr std::size_t kLongestWhole = 60;
  if (std::max(list.size(), other.size()) <= kLongestWhole) return list;
  const std::vector<std::string_view> theirs = split(other, ',');
  std::vector<std::string_view> items = split(list, ',');
  if (std::erase_if(items, [&](std::string_view item) { return std::ranges::count(theirs, item) > 0; }) > 0)
    items.insert(items.begin(), "...");
  return fmt::to_string(fmt::join(items, ","));
}

/// Two versions differ in dozens of variables that only one has, which would bury those whose values differ.
Section variables_section(std::vector<Difference> variables) {
  const std::size_t partly = std::erase_if(variables, std::mem_fn(&Difference::partly_recorded));
  for (Difference& variable : variables) {
    variable = {variable.name, distinctive_part(variable.base, variable.next),
                distinctive_part(variable.next, variable.base)};
  }
  Section section = differences_section("Server variables that differ", variables);
  if (partly > 0)
    section.paragraphs.push_back(
        fmt::format("Not compared: {} that only some of the results have.", count_of(partly, "variable")));
  return section;
}

/// The metrics that the verdict rests on, or that keep it open.
std::vector<const MetricChange*> deciding_metrics(const Comparison& comparison) {
  std::vector<const MetricChange*> deciding;
  for (const MetricChange& change : comparison.metrics) {
    const bool in_doubt =
        change.leaning != Verdict::no_change || (change.name == "rate" && change.verdict == Verdict::inconclusive);
    if (comparison.verdict == Verdict::inconclusive
            ? in_doubt
            : comparison.verdict != Verdict::no_change && change.verdict == comparison.verdict)
      deciding.push_back(&change);
  }
  return deciding;
}

std::string what_would_settle(const MetricChange& change) {
  if (change.verdict != Verdict::inconclusive)
    return fmt::format("{} is {}, and more running would not change that.", change.name,
                       names_of(change.verdict)[change.verdict]);
  if (!change.runs_needed) return fmt::format("{} has no interval: it needs runs of 3 s or more.", change.name);
  return fmt::format("{} is in doubt. An estimated {} a side (--base and --new) would settle it{}.", change.name,
                     count_of(*change.runs_needed, "run"),
                     change.seconds_needed ? ", or one of " + format_seconds(std::ceil(*change.seconds_needed)) : "");
}

}  // namespace

std::string describe_change(const MetricChange& change) {
  const auto text = [&](double value) {
    if (change.relative) return fmt::format("{:+.0f}%", value * 100);
    return change.unit == Unit::share ? fmt::format("{:+.2f} points", value * 100) : fmt::format("{:+.3f}", value);
  };
  if (!change.change) return std::string(kUnknown);
  if (!change.interval) return text(*change.change) + " (too short for an interval)";
  const auto ends = [&](const Range& range) {
    return replace_all(text(range.low) + " to " + text(range.high), " points", "");
  };
  std::vector<std::string> intervals;
  if (change.own_interval || !change.floored) intervals.push_back(ends(change.own_interval.value_or(*change.interval)));
  if (change.floored) intervals.push_back("floor: " + ends(*change.interval));
  return fmt::format("{} ({})", text(*change.change), fmt::join(intervals, "; "));
}

std::string describe_verdict(const Comparison& comparison) {
  const std::string_view word = names_of(comparison.verdict)[comparison.verdict];
  std::vector<std::string> names;
  for (const MetricChange* change : deciding_metrics(comparison))
    names.push_back(change->name == "table_opens_per_query" ? "table opens" : change->name);
  return names.empty() ? std::string(word) : fmt::format("{} ({})", word, fmt::join(names, ", "));
}

Document describe(const Comparison& comparison) {
  Section metrics{.title = "Comparison",
                  .table = {.header = {"metric", "base", "new", "change (95% interval)", "verdict"}}};
  for (const MetricChange& change : comparison.metrics) {
    metrics.table.rows.push_back({change.name, format_metric(change.unit, change.base),
                                  format_metric(change.unit, change.next), describe_change(change),
                                  std::string(names_of(change.verdict)[change.verdict])});
  }
  Section conclusion{.title = "Verdict: " + describe_verdict(comparison)};
  if (!comparison.workload.empty())
    conclusion.paragraphs.emplace_back(
        "Warning: these results are of different workloads, so a difference need not be the server's.");
  if (comparison.incomplete) conclusion.paragraphs.emplace_back("Warning: at least one result is incomplete.");
  for (const MetricChange* change : deciding_metrics(comparison)) {
    if (comparison.verdict == Verdict::inconclusive) conclusion.paragraphs.push_back(what_would_settle(*change));
  }
  if (std::ranges::any_of(comparison.metrics, &MetricChange::floored)) metrics.paragraphs.emplace_back(kFloorExplained);
  Document document = without_empty({metrics, variables_section(comparison.variables),
                                     differences_section("Workload settings that differ", comparison.workload)});
  document.push_back(conclusion);
  return document;
}

}  // namespace dictstorm
