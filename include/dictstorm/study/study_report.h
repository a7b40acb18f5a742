#pragma once

#include "dictstorm/report/document.h"
#include "dictstorm/study/runner.h"

namespace dictstorm {

/// The comparison table, and the fit with a forecast for `forecast_tables` if the study has one.
Document describe(const Study& study, const StudyResults& results, std::uint64_t forecast_tables);

}  // namespace dictstorm
