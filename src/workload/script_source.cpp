#include "dictstorm/base/encoding.h"
#include "dictstorm/base/units.h"
#include "dictstorm/workload/script.h"

namespace dictstorm {

ScriptSource read_script(std::string_view file_and_weight, const fs::path& folder) {
  constexpr std::size_t kLargestScript = 16 * kMiB;
  ScriptSource source{.file = folder / file_and_weight};
  if (const std::size_t mark = file_and_weight.rfind('@'); mark != std::string_view::npos && !fs::exists(source.file)) {
    source.file = folder / file_and_weight.substr(0, mark);
    source.weight = parse_number(file_and_weight.substr(mark + 1));
    if (source.weight == 0) throw usage_error("the weight of {} must be above 0", source.file.string());
  }
  source.text = normalise_text(read_input(source.file, kLargestScript));
  parse_script(source, {});
  return source;
}

}  // namespace dictstorm
