#pragma once

#include "dictstorm/measure/gaps.h"
#include "dictstorm/result/histogram.h"

namespace dictstorm {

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
    tally_.parts[kind].unanswered.record_many(least, count);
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
