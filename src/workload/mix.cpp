#include "dictstorm/workload/mix.h"

#include <algorithm>

#include "dictstorm/base/units.h"
#include "dictstorm/workload/operation_types.h"

namespace dictstorm {

Mix parse_mix(std::string_view text) {
  Mix mix;
  double total = 0;
  for (const std::string_view item : split(text, ',')) {
    const Kind kind = parse_kind(item.substr(0, item.find('=')));
    if (std::ranges::count(mix, kind, &Share::kind) > 0) throw usage_error("{} is named twice", type_of(kind).name);
    mix.push_back({kind, parse_number(text_after(item, "=").value_or("1"))});
    total += mix.back().share;
  }
  if (total == 0) throw usage_error("'{}' has no weight above 0", text);
  std::erase_if(mix, [](const Share& part) { return part.share == 0; });
  for (Share& part : mix) part.share /= total;
  std::ranges::sort(mix, {}, &Share::kind);
  return mix;
}

std::string describe(const Mix& mix) {
  std::vector<std::string> parts;
  for (const Share& part : mix) parts.push_back(fmt::format("{}={:.4g}", type_of(part.kind).name, part.share * 100));
  return fmt::to_string(fmt::join(parts, ","));
}

}  // namespace dictstorm
