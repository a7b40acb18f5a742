#pragma once

#include "dictstorm/result/span.h"

namespace dictstorm {

/// What was observed around a stall.
struct Evidence {
  std::span<const Sample> samples;
  std::span<const Reading> readings;
  std::span<const Span> client_pauses;
  double threshold_s = 0;  ///< The shortest stall.
};

/// Fills in the cause, the evidence and the waiters. Waiters also appear in passing, so eviction is the cause only when
/// it holds the latch, and any other latch only when most samples agree.
void explain_stall(Stall& stall, const Evidence& evidence);

/// What a reading of the probe `locks` says of the object and its blockers, in sentences.
std::vector<std::string> describe_locks(const Reading& reading);

/// Joins consecutive samples or readings that show the same trouble into one span. It finds stalls where no load or
/// canary can time them.
class EpisodeFinder {
 public:
  /// For waits on the dictionary. Returns an episode when this sample ends one.
  std::optional<Span> add(const Sample& sample);
  /// For threads that queue on a metadata lock, which does not delay the canary. Other probes' readings are ignored.
  std::optional<Stall> add(const Reading& reading);

  /// The episode that has not ended, if it already counts as a stall.
  std::optional<Span> open() const { return certain_ ? std::optional(span_) : std::nullopt; }
  /// Likewise as a stall, for an episode of readings.
  std::optional<Stall> open_lock_queue() const;
  bool suspicious() const { return observations_ > 0; }

 private:
  void extend(const Span& seen);
  std::optional<Span> end(double asked_s, double answered_s);

  Span span_;
  double last_clear_s_ = 0;
  int observations_ = 0;
  bool certain_ = false;
  Reading most_detailed_;
};

}  // namespace dictstorm
