#pragma once

#include <map>
#include <string>
#include <vector>

#include "dictstorm/analysis/causes.h"
#include "dictstorm/measure/thinned.h"
#include "dictstorm/probe/sampler.h"
#include "dictstorm/result/json.h"

namespace dictstorm {

/// Keeps what the sampler finds, in bounded memory: the recent past whole, to explain stalls with, and all of it
/// thinned, for the result.
class EvidenceLog {
 public:
  /// Times become seconds from `origin`; what came before it is dropped. New items also go to `entry`.
  std::vector<Sample> add(Findings findings, TimePoint origin, JournalEntry& entry);
  void add_client_pause(const Span& pause) { pauses_.push_back(pause); }

  double paused_time(const Span& span) const { return covered_time(pauses_, span); }

  /// Gives the stall its cause and the status text that shows it best.
  void explain(Stall& stall, double threshold_s);

  /// The sample with the most waiters in a span, or else the last.
  std::optional<Sample> busiest_sample(const Span& span) const;

  /// Drops the whole record of what ended before this time.
  void forget_before(double time_s);

  void write_to(Result& result) const;

 private:
  std::vector<Sample> recent_samples_;
  std::vector<Reading> recent_readings_;
  std::vector<Span> pauses_;
  std::vector<Poll> recent_texts_;
  std::size_t text_bytes_kept_ = 0;
  Thinned<Sample> samples_{8192, [](const Sample& sample) { return static_cast<double>(sample.dictionary_waiters()); }};
  std::map<std::string, Thinned<Reading>> readings_;
};

}  // namespace dictstorm
