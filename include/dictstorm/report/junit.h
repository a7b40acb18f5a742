#pragma once

#include <string>
#include <vector>

#include "dictstorm/result/result.h"

namespace dictstorm {

struct NamedResult {
  std::string name;
  const Result* result = nullptr;
};

/// A suite for each result, with a case for its completion and one for each gate.
std::string to_junit(const std::vector<NamedResult>& results);

}  // namespace dictstorm
