#include "dictstorm/base/text.h"

#include <fmt/format.h>
#include <algorithm>

namespace dictstorm {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
char upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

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

std::string to_lower(std::string_view text) {
  std::string out(text);
  std::ranges::transform(out, out.begin(), lower);
  return out;
}

std::string to_upper(std::string_view text) {
  std::string out(text);
  std::ranges::transform(out, out.begin(), upper);
  return out;
}

bool equals_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, lower, lower);
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::any_of(choices, [&](std::string_view choice) { return equals_ignoring_case(word, choice); });
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != text.npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  for (std::size_t at = text.find(from); at != text.npos; at = text.find(from)) {
    out.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return out.append(text);
}

std::optional<std::string_view> text_after(std::string_view text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  if (at == text.npos) return std::nullopt;
  return text.substr(at + marker.size());
}

std::string printable(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto c = static_cast<unsigned char>(text[at]);
    const auto next = static_cast<unsigned char>(at + 1 < text.size() ? text[at + 1] : 0);
    // U+0080 to U+009F are control characters too.
    const bool is_wide_control = c == 0xc2 && next >= 0x80 && next <= 0x9f;
    const bool is_control = (c < ' ' && c != '\n' && c != '\t') || c == 0x7f || is_wide_control;
    is_control ? out += fmt::format("\\x{:02x}", is_wide_control ? next : c) : out += text[at];
    at += static_cast<std::size_t>(is_wide_control);
  }
  return out;
}

std::string on_one_line(std::string_view text) {
  return replace_all(replace_all(printable(text), "\n", "\\n"), "\t", "\\t");
}

std::string shell_quote(std::string_view word) {
  const bool plain = !word.empty() && std::ranges::all_of(word, [](char c) {
    return is_digit(c) || lower(c) != upper(c) || contains("_-+=/.,:@%", {&c, 1});
  });
  return plain ? std::string(word) : "'" + replace_all(word, "'", "'\\''") + "'";
}

std::string quote_identifier(std::string_view name) { return "`" + replace_all(name, "`", "``") + "`"; }

std::string quote_string(std::string_view text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "''") + "'";
}

std::string escape_like(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "\\", "\\\\"), "_", "\\_"), "%", "\\%");
}

std::uint64_t fingerprint(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001b3;
  return hash;
}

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
