#pragma once

#include <string>

#include "dictstorm/analysis/comparison.h"
#include "dictstorm/report/document.h"

namespace dictstorm {

inline constexpr std::string_view kFloorExplained =
    "An interval comes from the data's own spread. A floor is assumed, not measured: whole runs differ by more than "
    "their "
    "seconds show, so the spread is taken as at least 6% for the rate, and likewise for the others. The verdict goes "
    "by the floor.";

/// `-31% (-34% to -28%; floor: -42% to -18%)`
std::string describe_change(const MetricChange& change);

/// `worse (rate, p99)`
std::string describe_verdict(const Comparison& comparison);

Document describe(const Comparison& comparison);

}  // namespace dictstorm
