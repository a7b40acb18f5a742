#pragma once

#include <vector>

#include "dictstorm/measure/collector.h"

namespace dictstorm {

/// One host's part of a measurement.
struct HostResult {
  Result result;
  std::vector<Gap> gaps;
};

/// Adds counts and histograms, and cuts the first host's stalls to the spans in which no host completed anything.
/// That host did the sampling, so the causes are its own.
Result merge_hosts(const std::vector<HostResult>& hosts, double stall_threshold_s);

}  // namespace dictstorm
