#include <algorithm>

#include "dictstorm/base/units.h"
#include "dictstorm/result/metrics.h"
#include "dictstorm/result/work.h"
#include "report/parts.h"

namespace dictstorm {
namespace {

using Tiles = std::vector<Tile>;

Tile tile(const Result& result, const char* name, const char* label) {
  const Metric& metric = find_metric(name);
  const Figure figure = figure_of(result, metric);
  const bool is_none = metric.name == "stall_max" && figure.value == 0.0 && !figure.is_bound();
  return {is_none ? (is_too_short_for_a_pass(result) ? "too short to tell" : "none") : format_figure(result, name),
          label};
}

Tiles capacity_tiles(const Capacity& capacity) {
  if (!capacity.schemas) return {};
  return {{format_count(*capacity.schemas), "tenants fit"},
          {fmt::format("{} to {}", format_number(capacity.low), capacity.high ? format_number(capacity.high) : "any"),
           "the limit lies in this range"},
          passed_a_run(capacity) ? Tile{"measured", "a real run passed with that many"}
                                 : Tile{"an estimate", "no real run had that many"}};
}

Tiles inspection_tiles(const Result& result, const Inventory& inventory) {
  Tiles all{{(inventory.complete || !inventory.tables ? "" : "at least ") + format_number(inventory.tables),
             "tables, counted"},
            tile(result, "cache_fill", "of what the server keeps ready"),
            tile(result, "stall_max", "longest stall seen")};
  if (const auto& outlook = result.estimates.outlook) {
    all.push_back({outlook->stall_s > 0 ? fmt::format("{} to {}", format_seconds(outlook->stall_low_s),
                                                      format_seconds(outlook->stall_high_s))
                                        : "none",
                   "estimated stall at " + count_of(outlook->schemas, "tenant")});
  }
  return all;
}

Tiles job_tiles(const Result& result) {
  const Job& first = result.load.jobs.front();
  const bool several = result.load.jobs.size() > 1;
  return {tile(result, "job_time", several ? "the longest job" : "the job took"),
          {format_number(first.before.per_second), "a second before"},
          tile(result, "job_rate_lost", several ? "of that lost, at worst" : "of that lost meanwhile"),
          tile(result, "job_p99", "99th percentile meanwhile"),
          tile(result, "stall_max", "longest stall"),
          tile(result, "errors", "errors in the load")};
}

}  // namespace

Tiles tiles_of(const Result& result) {
  const Work work = work_of(result);
  if (result.capacity) return capacity_tiles(*result.capacity);
  if (result.inspection.inventory) return inspection_tiles(result, *result.inspection.inventory);
  if (!result.load.jobs.empty()) return job_tiles(result);
  if (work.watched)
    return {tile(result, "seconds", "watched"), tile(result, "stall_count", "stalls"),
            tile(result, "stall_max", "longest stall"), tile(result, "stalled_share", "of the time stalled")};
  if (!result.totals.per_second) return {};
  if (!work.replayed)
    return {{format_count(result.totals.operations), std::string(work.counted)},
            tile(result, "rate", "a second"),
            tile(result, "seconds", "in all"),
            tile(result, "p50", "a statement, at the median")};
  return {tile(result, "rate", "a second"),
          tile(result, "p50", "median latency"),
          tile(result, "p99", "99th percentile"),
          tile(result, "stall_max", "longest stall"),
          tile(result, "stalled_share", "of the time stalled"),
          tile(result, "errors", "errors")};
}

}  // namespace dictstorm
