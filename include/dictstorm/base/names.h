#pragma once

#include <fmt/ranges.h>
#include <array>
#include <string_view>

#include "dictstorm/base/error.h"
#include "dictstorm/base/text.h"

namespace dictstorm {

/// The user-facing names of an enumeration's values, in declaration order.
template <typename Enum, std::size_t Count>
struct EnumNames {
  std::array<std::string_view, Count> names;

  constexpr std::string_view operator[](Enum value) const { return names.at(static_cast<std::size_t>(value)); }

  /// Accepts any letter case, and `_` for `-`.
  Enum parse(std::string_view text) const {
    const std::string wanted = replace_all(trim(text), "_", "-");
    for (std::size_t index = 0; index < Count; ++index) {
      if (equals_ignoring_case(wanted, names[index])) return static_cast<Enum>(index);
    }
    throw usage_error("'{}' is not one of {}", text, fmt::join(names, ", "));
  }
};

}  // namespace dictstorm
