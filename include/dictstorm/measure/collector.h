#pragma once

#include <deque>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "dictstorm/measure/evidence_log.h"
#include "dictstorm/measure/recorder.h"
#include "dictstorm/result/journal.h"

namespace dictstorm {

/// How stalls are told.
enum class Load : std::uint8_t {
  short_operations,  ///< Any gap past the threshold is one.
  long_operations,   ///< Gaps are natural: one counts with the server's evidence, or at ten times the median.
  none,              ///< There are no operations, so the samples alone tell.
};

struct CollectorSpec {
  std::vector<std::string> kinds;
  Load load = Load::short_operations;
  Duration stall_threshold = 100ms;
  std::optional<Duration> planned;  ///< The last interval takes in the drain that follows this time.
  fs::path journal;
  bool for_merging = false;  ///< Keep each interval's histogram and every gap.

  /// Called each second, with that second's busiest sample. May complete the interval.
  std::function<void(Interval&, const std::optional<Sample>&)> on_interval;
  std::function<void(const Stall&)> on_stall;
};

/// Turns timings and samples into a result. It runs on the clock and waits for no worker and no probe, so a second
/// in which nothing completed still gets its line.
class Collector {
 public:
  /// `sampler` may be null. `header` is the result so far.
  Collector(CollectorSpec spec, Result header, Sampler* sampler);

  /// Call before `start`.
  Recorder& add_recorder() { return recorders_.emplace_back(spec_.kinds.size(), gaps_); }

  /// Measurement begins at `origin`, which a warm-up puts in the future.
  void start(TimePoint origin);

  /// Call once the recorders have fallen silent.
  Result finish(TimePoint end);

  const std::vector<Gap>& gaps_for_merging() const { return all_gaps_; }
  Duration stall_threshold() const { return spec_.stall_threshold; }

 private:
  void run(const std::stop_token& stop);
  void gather(TimePoint now);
  void explain_gaps(double ended_before_s);
  void add_stall(Stall stall);
  void close_interval(double end_s, const Gap& open);
  double least_stall_s() const;
  void write_totals(double seconds);

  CollectorSpec spec_;
  Result result_;
  Sampler* sampler_;
  GapDetector gaps_;
  std::deque<Recorder> recorders_;
  TimePoint origin_;
  double cpu_at_origin_ = 0;
  double interval_start_s_ = 0;
  Tally spare_;
  Tally interval_;
  Tally total_;
  Histogram merged_;
  double median_s_ = 0;
  EvidenceLog evidence_;
  EpisodeFinder episodes_;
  std::deque<Gap> unexplained_;
  std::vector<Gap> all_gaps_;
  JournalEntry entry_;
  std::optional<Journal> journal_;
  std::jthread thread_;
};

}  // namespace dictstorm
