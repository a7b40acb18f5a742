#pragma once

#include <string>
#include <vector>

#include "dictstorm/result/result.h"

namespace dictstorm {

/// Nested HTML boxes, callers above callees, each as wide as its share of the samples.
std::string flame_graph(const std::vector<Stack>& stacks);

}  // namespace dictstorm
