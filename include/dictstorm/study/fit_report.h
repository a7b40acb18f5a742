#pragma once

#include "dictstorm/report/document.h"
#include "dictstorm/study/runner.h"

namespace dictstorm {

/// The fitted curve beside the measurements, its miss on the variant left out, and a forecast for `forecast_tables`.
Section describe_fit(const Study& study, const Fit& fit, const StudyResults& results, std::uint64_t forecast_tables);

}  // namespace dictstorm
