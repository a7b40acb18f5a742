#pragma once

#include <vector>

#include "dictstorm/analysis/causes.h"

namespace dictstorm {

/// A span in which nothing completed. From `busy_from_s` on, something was in flight or due.
struct Gap {
  double silent_from_s = 0;
  double busy_from_s = 0;
  double end_s = 0;
  bool ended = true;

  /// The part that can be a stall: idle time at a low rate is none.
  Span stalled() const { return {std::min(std::max(silent_from_s, busy_from_s), end_s), end_s}; }
};

/// The gaps that two hosts have in common. Both lists, and the answer, are in time order.
std::vector<Gap> common_gaps(const std::vector<Gap>& left, const std::vector<Gap>& right);

/// Sets each interval's stalled time from the server's stalls, and marks those in which the client was paused.
void mark_stalled_time(std::vector<Interval>& intervals, const std::vector<Stall>& stalls);

}  // namespace dictstorm
