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

}  // namespace dictstorm
