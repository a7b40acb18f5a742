#pragma once

#include <string_view>

namespace dictstorm {

/// Whether a word before an opening parenthesis is a keyword, a type, or a built-in function that changes nothing.
bool is_harmless_before_parenthesis(std::string_view word);

}  // namespace dictstorm
