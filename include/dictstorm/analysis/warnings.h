#pragma once

#include <vector>

#include "dictstorm/result/result.h"

namespace dictstorm {

/// The reasons why a result proves less than it seems to, each with its remedy.
std::vector<Warning> find_warnings(const Result& result);

}  // namespace dictstorm
