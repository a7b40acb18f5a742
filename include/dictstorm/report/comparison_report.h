#pragma once

#include <string>

#include "dictstorm/analysis/comparison.h"
#include "dictstorm/report/document.h"

namespace dictstorm {

/// `-31% (-38% to -24%)`
std::string describe_change(const MetricChange& change);

/// `worse (rate, p99)`
std::string describe_verdict(const Comparison& comparison);

Document describe(const Comparison& comparison);

}  // namespace dictstorm
