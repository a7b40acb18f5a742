#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "dictstorm/measure/gap_detector.h"
#include "dictstorm/result/histogram.h"

namespace dictstorm {

/// Counts and timings over some span, by kind of operation.
struct Tally {
  struct Part {
    Histogram latency;
    std::uint64_t operations = 0;
    std::uint64_t errors = 0;
    std::uint64_t rows_changed = 0;
  };

  explicit Tally(std::size_t kinds) : parts(kinds) {}
  void add(const Tally& other);
  void reset();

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

/// Where one thread puts its timings. The collector takes the lock once a second, to swap two pointers' worth.
class Recorder {
 public:
  Recorder(std::size_t kinds, GapDetector& gaps) : gaps_(gaps), activity_(gaps.add_thread()), tally_(kinds) {}

  void record(const Completion& completion);
  void record_error(std::size_t kind, unsigned code, const std::string& message);

  /// The server answered, if only with an error.
  void answered(TimePoint now) { gaps_.completed(now); }
  void set_busy(TimePoint since) { activity_.busy_since.store(since, std::memory_order_relaxed); }
  void set_idle() { set_busy(TimePoint::max()); }

  /// Exchanges what was recorded for an empty tally.
  void swap(Tally& empty);

 private:
  GapDetector& gaps_;
  GapDetector::Activity& activity_;
  std::mutex mutex_;
  Tally tally_;
};

}  // namespace dictstorm
