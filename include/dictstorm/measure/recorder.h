#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "dictstorm/base/clock.h"
#include "dictstorm/result/histogram.h"
#include "dictstorm/result/result.h"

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

/// Finds the spans in which no thread completed anything, to a millisecond. Threads share one timestamp and write
/// it once a millisecond at most, so it costs a plain load per operation.
class GapDetector {
 public:
  /// What one thread is waiting for.
  struct alignas(64) Activity {
    std::atomic<TimePoint> busy_since{TimePoint::max()};  ///< Since when it has wanted work done, without a break.
    /// When it sent its first operation after the last completion. An older one is no evidence if others have completed
    /// since: it may be waiting for a row, or on a dead connection.
    std::atomic<TimePoint> asked_at{TimePoint::max()};
  };

  explicit GapDetector(Duration threshold) : threshold_(threshold) {}

  /// Call before `start`.
  Activity& add_thread() { return activities_.emplace_back(); }

  /// Gaps are told in seconds from `origin`, and cut off before it.
  void start(TimePoint now, TimePoint origin) {
    origin_ = origin;
    last_completion_ = now;
  }

  /// Call it before marking the thread idle.
  void completed(TimePoint now) {
    TimePoint previous = last_completion_.load(std::memory_order_relaxed);
    if (now - previous < 1ms) return;
    now - previous >= threshold_ ? close(previous, now) : void(last_completion_.compare_exchange_strong(previous, now));
  }

  TimePoint last_completion() const { return last_completion_.load(std::memory_order_relaxed); }

  /// The time since the last completion, however short.
  Gap open_gap(TimePoint now) const {
    Gap open = gap(last_completion_, now);
    open.ended = false;
    return open;
  }

  std::vector<Gap> take_closed() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(closed_, {});
  }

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

/// Reports one thread's operations to a GapDetector.
class GapReporter {
 public:
  explicit GapReporter(GapDetector& gaps) : gaps_(gaps), activity_(gaps.add_thread()) {}

  void asked(TimePoint now) {
    const TimePoint earlier = activity_.asked_at.load(std::memory_order_relaxed);
    if (earlier == TimePoint::max() || earlier < gaps_.last_completion())
      activity_.asked_at.store(now, std::memory_order_relaxed);
  }

  /// The server answered, if only with an error.
  void answered(TimePoint now) {
    gaps_.completed(now);
    withdraw_question();
  }

  void withdraw_question() { activity_.asked_at.store(TimePoint::max(), std::memory_order_relaxed); }
  void set_busy(TimePoint since) { activity_.busy_since.store(since, std::memory_order_relaxed); }
  void set_idle() { set_busy(TimePoint::max()); }

 private:
  GapDetector& gaps_;
  GapDetector::Activity& activity_;
};

/// Counts and timings over some span, by kind of operation.
struct Tally {
  struct Part {
    Histogram latency;
    std::uint64_t operations = 0;
    std::uint64_t errors = 0;
    std::uint64_t rows_changed = 0;
    Histogram unanswered;  ///< The least latency that each can have had.
  };

  explicit Tally(std::size_t kinds) : parts(kinds) {}
  void add(const Tally& other) {
    for (std::size_t kind = 0; kind < parts.size(); ++kind) {
      parts[kind].latency.add(other.parts[kind].latency);
      parts[kind].unanswered.add(other.parts[kind].unanswered);
      parts[kind].operations += other.parts[kind].operations;
      parts[kind].errors += other.parts[kind].errors;
      parts[kind].rows_changed += other.parts[kind].rows_changed;
    }
    service.add(other.service);
    for (const ErrorCount& error : other.errors) add_errors(errors, error);
  }
  void reset() {
    for (Part& part : parts) {
      part.latency.reset();
      part.unanswered.reset();
      part.operations = part.errors = part.rows_changed = 0;
    }
    service.reset();
    errors.clear();
  }

  std::vector<Part> parts;
  Histogram service;
  std::vector<ErrorCount> errors;
};

struct Completion {
  std::size_t kind = 0;
  Duration latency{};
  std::optional<Duration> service;
  std::uint64_t operations = 1;
  std::uint64_t rows_changed = 0;
};

/// Where one thread puts its timings. The collector takes the lock once a second, only to swap the tally.
class Recorder {
 public:
  Recorder(std::size_t kinds, GapDetector& gaps) : reporter_(gaps), tally_(kinds) {}

  /// For a mix of short and long operations: `gaps` follows the short ones, and `all_gaps` every one.
  Recorder(std::size_t kinds, GapDetector& gaps, GapDetector& all_gaps)
      : reporter_(gaps), reporter_of_all_(all_gaps), tally_(kinds) {}

  void record(const Completion& completion) {
    const std::scoped_lock lock(mutex_);
    Tally::Part& part = tally_.parts[completion.kind];
    part.latency.record(completion.latency);
    part.operations += completion.operations;
    part.rows_changed += completion.rows_changed;
    if (completion.service) tally_.service.record(*completion.service);
  }
  void record_error(std::size_t kind, unsigned code, const std::string& message) {
    const std::scoped_lock lock(mutex_);
    ++tally_.parts[kind].errors;
    add_errors(tally_.errors, {code, 1, message});
  }

  /// Operations that were never answered, or never sent, and had waited for `least` by the end.
  void record_unanswered(std::size_t kind, Duration least, std::uint64_t count) {
    const std::scoped_lock lock(mutex_);
    tally_.parts[kind].unanswered.record(least, count);
  }

  /// Calls `tell` with each reporter that follows short, or long, operations.
  void for_each_gap_reporter(bool is_short, const auto& tell) {
    if (is_short || !reporter_of_all_) tell(reporter_);
    if (reporter_of_all_) tell(*reporter_of_all_);
  }

  /// The server answered, if only with an error.
  void answered(TimePoint now) { reporter_.answered(now); }
  void set_busy(TimePoint since) { reporter_.set_busy(since); }
  void set_idle() { reporter_.set_idle(); }

  /// Exchanges what was recorded for an empty tally.
  void swap(Tally& empty) {
    const std::scoped_lock lock(mutex_);
    std::swap(tally_, empty);
  }

 private:
  GapReporter reporter_;
  std::optional<GapReporter> reporter_of_all_;
  std::mutex mutex_;
  Tally tally_;
};

}  // namespace dictstorm
