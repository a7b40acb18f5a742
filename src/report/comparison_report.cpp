#include "dictstorm/report/comparison_report.h"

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

}  // namespace

std::string describe_change(const MetricChange& change) {
  const auto text = [&](double value) {
    if (change.relative) return fmt::format("{:+.0f}%", value * 100);
    return change.unit == Unit::share ? fmt::format("{:+.2f} points", value * 100) : fmt::format("{:+.3f}", value);
  };
  if (!change.change) return std::string(kUnknown);
  if (!change.interval) return text(*change.change) + " (too short for an interval)";
  return fmt::format("{} ({} to {})", text(*change.change), replace_all(text(change.interval->low), " points", ""),
                     replace_all(text(change.interval->high), " points", ""));
}

Document describe(const Comparison& comparison) {
  Section metrics{.title = "Comparison",
                  .table = {.header = {"metric", "base", "new", "change (95% interval)", "verdict"}}};
  for (const MetricChange& change : comparison.metrics) {
    metrics.table.rows.push_back({change.name, format_metric(change.unit, change.base),
                                  format_metric(change.unit, change.next), describe_change(change),
                                  std::string(names_of(change.verdict)[change.verdict])});
  }
  Section conclusion{.title = fmt::format("Verdict: {}", names_of(comparison.verdict)[comparison.verdict])};
  if (!comparison.workload.empty())
    conclusion.paragraphs.emplace_back(
        "Warning: these results are of different workloads, so a difference need not be the server's.");
  if (comparison.incomplete) conclusion.paragraphs.emplace_back("Warning: at least one result is incomplete.");
  if (comparison.verdict == Verdict::inconclusive)
    conclusion.paragraphs.emplace_back("More results a side (--base and --new), or longer runs, narrow the intervals.");
  Document document = without_empty({metrics, differences_section("Server variables that differ", comparison.variables),
                                     differences_section("Workload settings that differ", comparison.workload)});
  document.push_back(conclusion);
  return document;
}

}  // namespace dictstorm
