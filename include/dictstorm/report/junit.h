#pragma once

#include <string>
#include <vector>

#include "dictstorm/result/result.h"

namespace dictstorm {

struct NamedResult {
  std::string name;
  const Result* result = nullptr;

  // Where a page has several results:
  std::string group;                  ///< The charts of a group are laid over each other.
  std::optional<std::size_t> series;  ///< Repeats of one thing have the same number, and so the same colour.
};

/// A suite for each result, with a case for its completion and one for each gate.
std::string to_junit(const std::vector<NamedResult>& results);

}  // namespace dictstorm
