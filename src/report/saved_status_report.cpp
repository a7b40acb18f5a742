#include "dictstorm/base/units.h"
#include "dictstorm/report/describe.h"
#include "dictstorm/result/cache_model.h"

namespace dictstorm {
namespace {

std::string first_latch_of(const SavedSnapshot& snapshot) {
  if (!snapshot.damage.empty()) return "unknown: " + snapshot.damage;
  if (!snapshot.waits && snapshot.eviction == true) return "the main thread is evicting; MariaDB lists no waits";
  if (!snapshot.waits) return "unknown: the text does not list waits (MariaDB never does)";
  if (snapshot.eviction == true) return "eviction holds the dictionary's latch";
  if (snapshot.dictionary_waiters() > 0) {
    if (snapshot.eviction) return "waits on the dictionary, held by something other than eviction";
    return snapshot.holder ? "waits on the dictionary, held by thread " + *snapshot.holder
                           : "waits on the dictionary; its holder is unknown";
  }
  return snapshot.other_latch   ? "waits on " + *snapshot.other_latch
         : *snapshot.waits == 0 ? "no waits"
                                : "waits on an unknown latch";
}

std::string reading_of(const SavedSnapshot& snapshot) {
  return first_latch_of(snapshot) +
         (snapshot.root_latch ? "; the chain of holders ends waiting on " + *snapshot.root_latch : "");
}

std::string when(const SavedSnapshot& snapshot) {
  return snapshot.time.value_or(fmt::format("line {}", snapshot.line));
}

/// How the waits that the server logged by itself grew, and who held the latch.
std::vector<std::string> describe_long_waits(const std::vector<SavedSnapshot>& snapshots) {
  std::vector<const SavedSnapshot*> rounds;
  for (const SavedSnapshot& snapshot : snapshots) {
    if (snapshot.is_long_wait && snapshot.waits) rounds.push_back(&snapshot);
  }
  if (rounds.empty()) return {};
  const auto worst =
      std::ranges::max_element(rounds, {}, [](const SavedSnapshot* round) { return round->longest_wait_s; });
  // A log can hold several hangs, and within one the longest wait only grows.
  auto first = worst;
  while (first != rounds.begin() && (*std::prev(first))->longest_wait_s < (*first)->longest_wait_s) --first;
  const auto state = [](const SavedSnapshot& round) {
    return fmt::format("{} of up to {} at {}", count_of(round.waits.value_or(0), "long wait"),
                       format_seconds(round.longest_wait_s), when(round));
  };
  const SavedSnapshot& peak = **worst;
  std::vector<std::string> sentences{
      fmt::format("The server hung on {}: {}.",
                  peak.dictionary_waiters() > 0 ? "the dictionary's latch" : peak.other_latch.value_or("a latch"),
                  first == worst ? "it logged " + state(peak)
                                 : fmt::format("it grew from {}, to {}", state(**first), state(peak)))};
  if (!peak.holder) return sentences;
  const bool is_the_main_thread = includes(snapshots, *peak.holder, &SavedSnapshot::main_thread);
  sentences.push_back(fmt::format("Thread {} held it.{}", *peak.holder,
                                  is_the_main_thread ? " That is InnoDB's main thread, which does the evicting."
                                                     : " Look for that id in the rest of the log."));
  return sentences;
}

}  // namespace

Sections describe(const std::vector<SavedSnapshot>& snapshots) {
  Section list{.title = count_of(snapshots.size(), "snapshot"),
               .table = {.header = {"line", "time", "waits", "DICT_SYS", "operation lock", "longest", "reading"}}};
  for (const SavedSnapshot& snapshot : snapshots) {
    list.add_row({std::to_string(snapshot.line), snapshot.time.value_or(std::string(kUnknown)),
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
                                         format_count(Dialect{}.largest_definition_cache()),
                                         format_bytes(typical_costs({}, {}).bytes_per_entry))};
  } else if (!includes(snapshots, false, &SavedSnapshot::eviction) ||
             std::ranges::any_of(snapshots, [](const SavedSnapshot& each) {
               return !each.eviction && (each.dictionary_waiters() > 0 || !each.damage.empty());
             })) {
    conclusion.paragraphs = {"Whether eviction holds the dictionary's latch is unknown."};
  } else {
    conclusion.paragraphs = {
        "No snapshot shows eviction holding the dictionary's latch. Waiters also appear in passing, and a snapshot can "
        "miss a stall: " +
        Text(Text::Kind::command, "dictstorm watch") + " samples for as long as you like."};
  }
  const std::vector<std::string> sentences = describe_long_waits(snapshots);
  conclusion.paragraphs.insert(conclusion.paragraphs.begin(), sentences.begin(), sentences.end());
  if (const auto chain =
          std::ranges::find_if(snapshots, [](const Snapshot& each) { return each.root_latch.has_value(); });
      chain != snapshots.end()) {
    add_sentence(
        conclusion.paragraphs,
        "At line {}, the latch's holder is itself waiting, and the chain ends at {}. Find out what holds that one.",
        chain->line, chain->root_latch.value_or(""));
  }
  return {list, conclusion};
}

}  // namespace dictstorm
