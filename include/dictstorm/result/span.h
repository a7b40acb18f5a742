#pragma once

#include <limits>

#include "dictstorm/result/result.h"

namespace dictstorm {

struct Span {
  double from_s = 0;
  double to_s = 0;

  double length() const { return to_s - from_s; }

  double overlap(const Span& other) const {
    return std::max(0.0, std::min(to_s, other.to_s) - std::max(from_s, other.from_s));
  }
};

inline Span span_of(const Stall& stall) { return {stall.start_s, stall.end_s()}; }

inline Span span_of(const Interval& interval) { return {interval.start_s, interval.start_s + interval.seconds}; }

/// The time within `window` that any of the spans takes. Where they overlap, it counts once.
double covered_time(std::vector<Span> spans, const Span& window = {0, std::numeric_limits<double>::max()});

}  // namespace dictstorm
