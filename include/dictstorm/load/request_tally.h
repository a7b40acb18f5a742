#pragma once

#include <span>
#include <vector>

#include "dictstorm/load/workload.h"
#include "dictstorm/result/histogram.h"

namespace dictstorm {

/// What one loop measures inside its operations: each statement of a script, connecting and preparing. It is read only
/// when the run is over, so it needs no lock.
class RequestTally {
 public:
  explicit RequestTally(const Workload& workload);

  /// With `next_failed`, the statement after those that have `times` gave an error.
  void add_request(std::size_t script, std::span<const Duration> times, bool next_failed);
  void add_connect(Duration time) { connect_.record(time); }
  void add_prepares(std::uint64_t count) { prepares_ += count; }

  void add(const RequestTally& other);

  /// With `for_merging`, the histograms go in too.
  void write_statements(Result& result, bool for_merging) const;
  void write_connects(Totals& totals, bool for_merging) const;
  std::uint64_t prepares() const { return prepares_; }

 private:
  struct Statement {
    Histogram latency;
    std::uint64_t errors = 0;
  };

  const Workload& workload_;
  std::vector<std::vector<Statement>> scripts_;
  Histogram connect_;
  std::uint64_t prepares_ = 0;
};

}  // namespace dictstorm
