#pragma once

#include <string>

#include "dictstorm/report/junit.h"

namespace dictstorm {

/// The charts' data as JSON that is safe inside a <script> element. Long series are cut to a few thousand points,
/// each the worst of those it stands for; every stall is kept.
std::string chart_data(const Result& result);

/// Likewise, for charts that have a line for each result.
std::string overlay_data(const std::vector<NamedResult>& results);

}  // namespace dictstorm
