#pragma once

#include <array>
#include <span>

#include "dictstorm/base/error.h"
#include "dictstorm/base/text.h"

namespace dictstorm {

/// Accepts any letter case, and `_` for `-`. Throws a usage error that lists the names.
inline std::size_t index_of_name(std::string_view text, std::span<const std::string_view> names) {
  const std::string wanted = replace_all(trim(text), "_", "-");
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (equals_ignoring_case(wanted, names[index])) return index;
  }
  throw usage_error("'{}' is not one of {}", text, fmt::join(names, ", "));
}

/// The user-facing names of an enumeration's values, in declaration order.
template <typename Enum, std::size_t Count>
struct EnumNames {
  std::array<std::string_view, Count> names;

  constexpr std::string_view operator[](Enum value) const { return names.at(static_cast<std::size_t>(value)); }

  Enum parse(std::string_view text) const { return static_cast<Enum>(index_of_name(text, names)); }
};

/// The name of an enumeration's value.
std::string to_name(auto value) { return std::string(names_of(value)[value]); }

}  // namespace dictstorm
