#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "dictstorm/analysis/gaps.h"
#include "dictstorm/base/clock.h"

namespace dictstorm {

/// Finds the spans in which no thread completed anything, to a millisecond. Threads share one timestamp and write
/// it once a millisecond at most, so it costs a plain load per operation.
class GapDetector {
 public:
  /// Since when a thread has had work in flight or due.
  struct alignas(64) Activity {
    std::atomic<TimePoint> busy_since{TimePoint::max()};
  };

  explicit GapDetector(Duration threshold) : threshold_(threshold) {}

  /// Call before `start`.
  Activity& add_thread() { return activities_.emplace_back(); }

  /// Gaps are told in seconds from `origin`, and cut off before it.
  void start(TimePoint now, TimePoint origin);

  /// Call it before marking the thread idle.
  void completed(TimePoint now) {
    TimePoint previous = last_completion_.load(std::memory_order_relaxed);
    if (now - previous < 1ms || !last_completion_.compare_exchange_strong(previous, now)) return;
    if (now - previous >= threshold_) close(previous, now);
  }

  /// The time since the last completion, however short.
  Gap open_gap(TimePoint now) const;

  std::vector<Gap> take_closed();

 private:
  Gap gap(TimePoint from, TimePoint to) const;
  void close(TimePoint from, TimePoint to);

  Duration threshold_;
  TimePoint origin_;
  std::deque<Activity> activities_;
  alignas(64) std::atomic<TimePoint> last_completion_;
  std::mutex mutex_;
  std::vector<Gap> closed_;
};

}  // namespace dictstorm
