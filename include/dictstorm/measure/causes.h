#pragma once

#include <algorithm>
#include <limits>
#include <span>

#include "dictstorm/result/result.h"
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

/// Finds stalls from samples alone, for when there is no load to time them by.
class EpisodeFinder {
 public:
  /// Returns an episode when this sample ends one.
  std::optional<Span> add(const Sample& sample);

  /// The episode that has not ended, if it already counts as a stall.
  std::optional<Span> open() const;

  bool suspicious() const { return signs_ > 0; }

 private:
  Span span_;
  double last_clear_s_ = 0;
  int signs_ = 0;
  bool certain_ = false;
};

}  // namespace dictstorm
