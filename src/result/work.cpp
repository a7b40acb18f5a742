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

}  // namespace dictstorm
