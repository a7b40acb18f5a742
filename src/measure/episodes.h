#pragma once

#include "dictstorm/base/units.h"
#include "dictstorm/result/lock_reading.h"
#include "measure/evidence.h"

namespace dictstorm {

/// Joins consecutive samples or readings that show the same trouble into one span. It finds stalls where no load or
/// canary can time them.
class EpisodeFinder {
 public:
  /// For waits on the dictionary. Returns an episode when this sample ends one.
  std::optional<Span> add(const Sample& sample) {
    constexpr int kLasting = 4;
    const bool silent = sample.took_s >= 1;
    const bool decisive =
        sample.eviction == true || sample.reply == Reply::unreachable || silent || sample.longest_wait_s >= 2.0;
    if (decisive || sample.dictionary_waiters() > 0) {
      // The server counts a wait in whole seconds, so it gives only a lower bound for the start.
      const double waited_s = std::max(sample.longest_wait_s.value_or(0) - 1, 0.0);
      extend({std::max(last_clear_s_, sample.at_s - waited_s), sample.at_s + sample.took_s});
      certain_ = certain_ || decisive || observations_ >= kLasting;
      if (!silent || sample.reply != Reply::answered) return std::nullopt;
    }
    return end(sample.at_s, sample.at_s + sample.took_s);
  }

  /// For threads that queue on a metadata lock, which does not delay the canary. Other probes' readings are ignored.
  std::optional<Stall> add(const Reading& reading) {
    if (reading.probe != lock_reading::kProbe) return std::nullopt;
    if (waiters_in(reading) >= 2) {
      extend({(last_clear_s_ + reading.at_s) / 2, reading.at_s});
      // Threads also queue briefly. The server counts a wait in whole seconds, so 1 can be a moment, and both must
      // agree.
      certain_ = certain_ || (span_.length() >= 0.5 && observations_ >= 2 &&
                              lookup(reading.values, lock_reading::kLongestWait) >= 1.0);
      if (detail_of(reading) > detail_of(most_detailed_)) most_detailed_ = reading;
      return std::nullopt;
    }
    std::optional<Stall> stall = open_lock_queue();
    // Readings come at least once a second here, unless the server went away in between.
    const std::optional<Span> span = end(std::min(reading.at_s, span_.to_s + 1), reading.at_s);
    if (!stall || !span) return std::nullopt;
    stall->duration_s = span->length();
    stall->ended = true;
    return stall;
  }

  /// The episode that has not ended, if it already counts as a stall.
  std::optional<Span> open() const { return certain_ ? std::optional(span_) : std::nullopt; }

  /// Likewise as a stall, for an episode of readings.
  std::optional<Stall> open_lock_queue() const {
    if (!certain_) return std::nullopt;
    Stall stall{.start_s = span_.from_s,
                .duration_s = span_.length(),
                .cause = Cause::metadata_lock,
                .evidence = describe_locks(most_detailed_),
                .ended = false,
                .estimated = true};
    stall.evidence.insert(stall.evidence.begin(),
                          fmt::format("Up to {} piled up on a metadata lock; other work may have gone on.",
                                      count_of(std::llround(waiters_in(most_detailed_)), "thread")));
    return stall;
  }

  bool suspicious() const { return observations_ > 0; }

 private:
  static double waiters_in(const Reading& reading) {
    return lookup(reading.values, lock_reading::kWaiters).value_or(0);
  }

  /// A reading that names the blocker tells more than one with more waiters.
  static std::pair<bool, double> detail_of(const Reading& reading) {
    const bool names_blocker = std::ranges::any_of(
        reading.values, [](const auto& value) { return value.first.starts_with(lock_reading::kBlocker); });
    return {names_blocker, waiters_in(reading)};
  }

  void extend(const Span& seen) {
    if (observations_++ == 0) span_.from_s = seen.from_s;
    span_.to_s = seen.to_s;
  }

  /// The episode ended between the last observation that showed it and the one that did not.
  std::optional<Span> end(double asked_s, double answered_s) {
    span_.to_s = std::max(span_.to_s, (span_.to_s + asked_s) / 2);
    const std::optional<Span> ended = open();
    *this = {};
    last_clear_s_ = answered_s;
    return ended;
  }

  Span span_;
  double last_clear_s_ = 0;
  int observations_ = 0;
  bool certain_ = false;
  Reading most_detailed_;
};

}  // namespace dictstorm
