#include "dictstorm/commands/explain.h"

#include <algorithm>

#include "dictstorm/analysis/findings.h"
#include "dictstorm/base/encoding.h"
#include "dictstorm/base/units.h"
#include "dictstorm/probe/status_parser.h"

namespace dictstorm {

namespace {

std::string first_latch_of(const SavedSnapshot& snapshot) {
  if (!snapshot.waits && snapshot.eviction == true) return "the main thread is evicting; MariaDB lists no waits";
  if (!snapshot.waits) return "unknown: the text does not list waits (MariaDB never does)";
  if (snapshot.eviction == true) return "eviction holds the dictionary's latch";
  if (snapshot.dictionary_waiters() > 0)
    return snapshot.eviction ? "waits on the dictionary, held by something other than eviction"
                             : "waits on the dictionary; its holder is unknown";
  return snapshot.other_latch   ? "waits on " + *snapshot.other_latch
         : *snapshot.waits == 0 ? "no waits"
                                : "waits on an unknown latch";
}

std::string reading_of(const SavedSnapshot& snapshot) {
  return first_latch_of(snapshot) +
         (snapshot.root_latch ? "; the chain of holders ends waiting on " + *snapshot.root_latch : "");
}

}  // namespace

std::vector<SavedSnapshot> read_snapshots(const fs::path& file) {
  std::vector<SavedSnapshot> snapshots = parse_saved_status(decode_text(read_input(file, 1024 * kMiB)));
  if (!snapshots.empty()) return snapshots;
  throw usage_error(
      "there is no InnoDB status in {}\n  Save it with: mysql -e 'SHOW ENGINE INNODB STATUS\\G' > status.txt",
      file == "-" ? "the input" : file.string());
}

Document describe(const std::vector<SavedSnapshot>& snapshots) {
  Section list{.title = count_of(snapshots.size(), "snapshot"),
               .table = {.header = {"line", "time", "waits", "DICT_SYS", "operation lock", "longest", "reading"}}};
  for (const SavedSnapshot& snapshot : snapshots) {
    list.table.rows.push_back({std::to_string(snapshot.line), snapshot.time.value_or(std::string(kUnknown)),
                               format_number(snapshot.waits), format_number(snapshot.dict_sys_waiters),
                               format_number(snapshot.dict_operation_lock_waiters),
                               snapshot.waits == 0U ? "-" : format_seconds(snapshot.longest_wait_s),
                               reading_of(snapshot) + (snapshot.complete ? "" : " (cut short)")});
  }
  const auto evicting = static_cast<std::uint64_t>(std::ranges::count(snapshots, true, &SavedSnapshot::eviction));
  Section conclusion{.title = "Verdict"};
  if (evicting > 0) {
    conclusion.paragraphs = {fmt::format("dictionary-eviction in {}: InnoDB's main thread holds the dictionary's latch "
                                         "while it trims the cache, and every table open waits (MySQL bug 92133).",
                                         count_of(evicting, "snapshot")),
                             fmt::format("Cure: raise table_definition_cache above the number of tables in use. Its "
                                         "maximum is {}, and each cached table costs an estimated {}.",
                                         format_count(kLargestDefinitionCache), format_bytes(kMemoryPerCachedTable))};
  } else if (std::ranges::count(snapshots, false, &SavedSnapshot::eviction) == 0) {
    conclusion.paragraphs = {"Whether eviction holds the dictionary's latch is unknown."};
  } else {
    conclusion.paragraphs = {
        "No snapshot shows eviction holding the dictionary's latch. Waiters also appear in passing, and a snapshot can "
        "miss a stall: "
        "`dictstorm watch` samples for as long as you like."};
  }
  if (const auto chain =
          std::ranges::find_if(snapshots, [](const Snapshot& each) { return each.root_latch.has_value(); });
      chain != snapshots.end()) {
    conclusion.paragraphs.push_back(fmt::format(
        "At line {}, the latch's holder is itself waiting, and the chain ends at {}. Find out what holds that one.",
        chain->line, chain->root_latch.value_or("")));
  }
  return {list, conclusion};
}

}  // namespace dictstorm
