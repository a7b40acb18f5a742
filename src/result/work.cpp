#include "dictstorm/result/work.h"

namespace dictstorm {

Work work_of(const Result& result) {
  // Format 1 records the work only by its command's name, so this is the one place that reads that name.
  static const std::map<std::string, Work> kWorks{{"run", {.counted = "operations", .replayed = true}},
                                                  {"create", {.counted = "tables created"}},
                                                  {"drop", {.counted = "tables dropped", .removes_tables = true}},
                                                  {"watch", {.watched = true}},
                                                  {"inspect", {.watched = true, .takes_inventory = true}}};
  return lookup(kWorks, result.command).value_or(Work{});
}

bool measured_nothing(const Result& result) {
  const Work work = work_of(result);
  if (!result.stalls.empty()) return false;
  if (result.capacity) return !result.complete && result.capacity->points.empty() && !result.costs;
  if (work.takes_inventory) return !result.inventory;
  if (work.watched) return result.samples.empty();
  return work.has_load() && result.totals.operations + result.totals.errors == 0;
}

}  // namespace dictstorm
