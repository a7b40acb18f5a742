#include "dictstorm/load/operation.h"

#include "dictstorm/base/text.h"

namespace dictstorm {

void Operation::split_off_values(std::size_t index, std::string& text, std::vector<std::string_view>& values) const {
  std::string_view rest = statement(index);
  for (const auto& [from, to] : values_) {
    const std::string_view value(sql.data() + from, to - from);
    if (value.data() < rest.data() || value.data() >= rest.data() + rest.size()) continue;
    const bool is_plain_text = value.starts_with('\'') && value.find_first_of("'\\", 1) == value.size() - 1;
    if (!is_plain_text && !whole_number<std::int64_t>(value)) continue;
    const auto before = static_cast<std::size_t>(value.data() - rest.data());
    text.append(rest.substr(0, before)).push_back('?');
    values.push_back(value);
    rest.remove_prefix(before + value.size());
  }
  text.append(rest);
}

}  // namespace dictstorm
