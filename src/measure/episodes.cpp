#include "dictstorm/measure/episodes.h"

#include "dictstorm/base/units.h"
#include "dictstorm/result/lock_reading.h"

namespace dictstorm {
namespace {

double waiters_in(const Reading& reading) { return lookup(reading.values, lock_reading::kWaiters).value_or(0); }

/// A reading that names the blocker tells more than one with more waiters.
auto detail_of(const Reading& reading) {
  const bool names_blocker = std::ranges::any_of(
      reading.values, [](const auto& value) { return value.first.starts_with(lock_reading::kBlocker); });
  return std::pair(names_blocker, waiters_in(reading));
}

}  // namespace

std::vector<std::string> describe_locks(const Reading& reading) {
  std::vector<std::string> sentences;
  const auto tell = [&](std::string_view prefix, const auto& sentence) {
    for (const auto& [name, value] : reading.values) {
      if (name.starts_with(prefix)) sentences.push_back(sentence(name.substr(prefix.size()), value));
    }
  };
  tell(lock_reading::kObject, [](const std::string& object, double waiters) {
    return fmt::format("{} waited for {}.", count_of(static_cast<std::uint64_t>(waiters), "thread"), object);
  });
  tell(lock_reading::kBlocker,
       [](const std::string& blocker, double) { return fmt::format("It was held by {}.", blocker); });
  tell(lock_reading::kUnknownReason, [](const std::string& why, double) {
    return fmt::format("The object and the blocking thread are unknown: {}", why);
  });
  return sentences;
}

std::optional<Stall> PileUpFinder::add(const Reading& reading) {
  constexpr double kLeastWaiters = 2;
  if (reading.probe != lock_reading::kProbe) return std::nullopt;
  if (waiters_in(reading) >= kLeastWaiters) {
    if (readings_++ == 0) span_.from_s = (last_clear_s_ + reading.at_s) / 2;
    span_.to_s = reading.at_s;
    longest_wait_s_ = std::max(longest_wait_s_, lookup(reading.values, lock_reading::kLongestWait).value_or(0));
    if (detail_of(reading) > detail_of(worst_)) worst_ = reading;
    return std::nullopt;
  }
  std::optional<Stall> ended = open();
  if (ended) {
    // Readings come at least once a second here, unless the server went away in between.
    ended->duration_s += std::min(reading.at_s - span_.to_s, 1.0) / 2;
    ended->ended = true;
  }
  *this = {};
  last_clear_s_ = reading.at_s;
  return ended;
}

std::optional<Stall> PileUpFinder::open() const {
  // Threads also queue in passing. The server counts a wait in whole seconds, so 1 can be a moment, and both must
  // agree.
  constexpr double kLeastSeen = 0.5;
  if (span_.length() < kLeastSeen || readings_ < 2 || longest_wait_s_ < 1) return std::nullopt;
  Stall stall{.start_s = span_.from_s,
              .duration_s = span_.length(),
              .cause = Cause::metadata_lock,
              .evidence = describe_locks(worst_),
              .ended = false,
              .estimated = true};
  stall.evidence.insert(stall.evidence.begin(),
                        fmt::format("Up to {} piled up on a metadata lock; other work may have gone on.",
                                    count_of(static_cast<std::uint64_t>(waiters_in(worst_)), "thread")));
  return stall;
}

}  // namespace dictstorm
