#pragma once

#include <string>
#include <vector>

#include "dictstorm/report/comparison_report.h"
#include "dictstorm/report/document.h"
#include "dictstorm/report/junit.h"

namespace dictstorm {

/// One file that works offline. `preface` comes before the results, under `title`.
std::string html_report(const std::vector<NamedResult>& results, const Document& preface = {},
                        std::string_view title = {});

/// The page that says which side is better. `results` are those of both sides.
std::string html_comparison(const Comparison& comparison, const Sides& sides, const std::vector<NamedResult>& results);

}  // namespace dictstorm
