#pragma once

#include <cmath>
#include <cstdint>

#include "dictstorm/base/clock.h"

namespace dictstorm {

/// An even schedule: operation n is due at n / rate. Nothing is queued, so a backlog costs no memory.
struct Pacer {
  double per_second = 0;

  Duration due(std::uint64_t operation) const {
    constexpr double kNever = 4e9;  // still fits the clock when added to now
    return from_seconds(std::fmin(static_cast<double>(operation) / per_second, kNever));
  }

  /// How many operations fall due before `elapsed`.
  std::uint64_t due_before(Duration elapsed) const {
    return static_cast<std::uint64_t>(std::ceil(std::fmax(to_seconds(elapsed), 0) * per_second - 1e-9));
  }
};

}  // namespace dictstorm
