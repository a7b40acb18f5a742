#pragma once

#include <string>

#include "dictstorm/result/result.h"

namespace dictstorm {

/// What to do about eviction stalls.
std::string cure_sentence(const Result& result);

}  // namespace dictstorm
