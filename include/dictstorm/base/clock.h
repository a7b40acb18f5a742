#pragma once

#include <chrono>
#include <stop_token>
#include <string>

namespace dictstorm {

/// CLOCK_MONOTONIC, so times line up with `perf record -k CLOCK_MONOTONIC`.
using Clock = std::chrono::steady_clock;
using TimePoint = Clock::time_point;
using Duration = Clock::duration;
using namespace std::chrono_literals;

constexpr double to_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

constexpr Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

inline double seconds_since(TimePoint start) { return to_seconds(Clock::now() - start); }

inline double monotonic_seconds(TimePoint time) { return to_seconds(time.time_since_epoch()); }

/// Returns false if a stop request ended the sleep.
bool sleep_for(Duration duration, const std::stop_token& stop);

/// Likewise, but throws `interrupted()`.
void sleep_or_throw(Duration duration, const std::stop_token& stop);

/// The time of day in ISO 8601, UTC.
std::string utc_now();

/// Likewise for a recent moment, to the millisecond.
std::string utc_at(TimePoint time);

}  // namespace dictstorm
