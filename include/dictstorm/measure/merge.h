#pragma once

#include <vector>

#include "dictstorm/base/team.h"
#include "dictstorm/measure/collector.h"

namespace dictstorm {

/// The instant that a team's hosts take for their common start, each on its own clock.
struct CommonStart {
  TimePoint time;
  Duration uncertainty{};
};

CommonStart start_together(Team& team);

/// One host's part of a measurement.
struct HostResult {
  Result result;
  std::vector<Gap> gaps;
};

/// Adds counts and histograms, and cuts the first host's stalls to the spans in which no host completed anything.
/// That host did the sampling, so the causes are its own.
Result merge_hosts(const std::vector<HostResult>& hosts, double stall_threshold_s);

/// Replaces `result` with the whole team's.
void merge_across(Team& team, Result& result, const Collector& collector, const CommonStart& line);

}  // namespace dictstorm
