#pragma once

#include <string>
#include <vector>

#include "dictstorm/report/document.h"
#include "dictstorm/report/junit.h"

namespace dictstorm {

/// One file that works offline. `preface` comes before the results, under `title`.
std::string html_report(const std::vector<NamedResult>& results, const Document& preface = {},
                        std::string_view title = {});

}  // namespace dictstorm
