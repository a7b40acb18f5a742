#include "dictstorm/result/result.h"

#include <algorithm>

namespace dictstorm {

void add_errors(std::vector<ErrorCount>& errors, const ErrorCount& more) {
  const auto same = std::ranges::find(errors, more.code, &ErrorCount::code);
  if (same == errors.end()) {
    errors.push_back(more);
  } else {
    same->count += more.count;
  }
}

std::string describe(const ErrorCount& error) {
  const std::string code = fmt::format("({})", error.code);
  return contains(error.message, code) ? error.message : error.message + " " + code;
}

}  // namespace dictstorm
