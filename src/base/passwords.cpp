#include <algorithm>

#include "dictstorm/base/text.h"

namespace dictstorm {
namespace {

/// Covers the shell word that starts at `from`, or in a URL what comes before the host.
void hide_word(std::string& text, std::size_t from, std::string_view ends) {
  char quote = 0;
  for (std::size_t at = from; at < text.size() && (quote != 0 || !contains(ends, {&text[at], 1})); ++at) {
    if (text[at] == '\\' && quote != '\'' && at + 1 < text.size()) {
      text[at++] = 'x';
    } else if (text[at] == quote || (quote == 0 && (text[at] == '\'' || text[at] == '"'))) {
      quote = quote == 0 ? text[at] : '\0';
    }
    text[at] = 'x';
  }
}

}  // namespace

std::string without_passwords(std::string_view command) {
  constexpr std::string_view kEndsOfAWord = " \t\n;|&<>";
  std::string text(command);
  const std::string lower = to_lower(command);
  const auto each = [&](std::string_view marker, const auto& visit) {
    for (std::size_t at = lower.find(marker); at != lower.npos; at = lower.find(marker, at + 1))
      visit(at + marker.size());
  };
  const auto cover = [&](std::size_t from) { hide_word(text, from, kEndsOfAWord); };
  for (const char* marker : {"password=", "pwd=", "pass=", ",p="}) each(marker, cover);
  const auto names = [&](std::initializer_list<std::string_view> programs) {
    return std::ranges::any_of(programs, [&](std::string_view program) { return contains(lower, program); });
  };
  // To other programs -p is something else, and -P is a port to these.
  if (names({"mysql", "maria", "xtrabackup", "mydumper", "pt-"}))
    each(" -p", [&](std::size_t from) { command[from - 1] == 'p' ? cover(from) : void(); });
  if (names({"mydumper", "myloader", "pt-"})) {
    for (const char* marker : {" -p ", "--password "}) each(marker, cover);
  }
  each("://", [&](std::size_t from) {
    const std::size_t colon = lower.find(':', from);
    const std::size_t at = lower.find('@', from);
    if (colon < at && at < lower.find_first_of(" /", from)) hide_word(text, colon + 1, "@");
  });
  return text;
}

}  // namespace dictstorm
