#include "dictstorm/commands/option.h"

#include "dictstorm/base/lists.h"
#include "dictstorm/base/units.h"
#include "dictstorm/schema/shape.h"

namespace dictstorm {

Options operator+(Options left, const Options& right) {
  append_all(left, right);
  return left;
}

Option switch_option(std::string name, std::string help, bool& target) {
  return {std::move(name), "", std::move(help), [&target](std::string_view text) {
            if (!is_one_of(text, {"true", "false", "1", "0", "on", "off"}))
              throw usage_error("'{}' is neither true nor false", text);
            target = is_one_of(text, {"true", "1", "on"});
          }};
}

Option text_option(std::string name, std::string value, std::string help, std::string& target) {
  return {std::move(name), std::move(value), std::move(help), [&target](std::string_view text) { target = text; }};
}

Option path_option(std::string name, std::string value, std::string help, fs::path& target) {
  return {std::move(name), std::move(value), std::move(help), [&target](std::string_view text) {
            if (text.empty()) throw usage_error("the path is empty");
            target = text;
          }};
}

Option count_option(std::string name, std::string help, std::uint64_t& target, std::uint64_t least,
                    std::uint64_t most) {
  if (target != 0) help += fmt::format(" (default {})", target);
  return {std::move(name), "N", std::move(help), [&target, least, most](std::string_view text) {
            target = parse_count(text);
            if (target < least || target > most)
              throw usage_error("'{}' is not from {} to {}", text, format_count(least), format_count(most));
          }};
}

Option duration_option(std::string name, std::string help, Duration& target, Duration least) {
  if (target != Duration::zero()) {
    help += target % 1min == 0s ? fmt::format(" (default {}m)", target / 1min)
            : target % 1s == 0s ? fmt::format(" (default {}s)", target / 1s)
                                : fmt::format(" (default {}ms)", target / 1ms);
  }
  return {std::move(name), "TIME", std::move(help), [&target, least](std::string_view text) {
            target = parse_duration(text);
            if (target < least) throw usage_error("'{}' is less than {}", text, format_duration(least));
          }};
}

Option dataset_option(std::string& name) {
  return {"dataset", "NAME", "The dataset's name (default storm)", [&name](std::string_view text) {
            check_dataset_name(text);
            name = text;
          }};
}

Option pattern_option(std::string help, std::string& pattern) {
  return {"existing", "PATTERN", std::move(help), [&pattern](std::string_view text) {
            if (text.empty()) throw usage_error("the pattern is empty; '%' matches every schema");
            pattern = text;
          }};
}

Option yes_option(bool& yes) {
  Option option = switch_option("yes", "Do not ask for confirmation", yes);
  option.letter = 'y';
  return option;
}

}  // namespace dictstorm
