#pragma once

#include <string>
#include <string_view>

namespace dictstorm {

/// A line of shell with each password that it seems to hold written as x's, so that its length is the same.
std::string without_passwords(std::string_view command);

}  // namespace dictstorm
