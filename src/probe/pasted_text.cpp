#include "pasted_text.h"

#include <algorithm>

#include "status_reader.h"

namespace dictstorm {

namespace {

/// A tag that ends a line becomes a line break, and any other goes.
std::string without_tags(std::string_view text) {
  std::string plain;
  for (std::size_t open = text.find('<'); open != text.npos; open = text.find('<')) {
    constexpr std::size_t kLongestTag = 400;
    const std::string_view tag = text.substr(open, kLongestTag);
    const std::size_t from = tag.starts_with("</") ? 2 : 1;
    const std::string_view name = tag.substr(from, tag.find_first_of(" />", from) - from);
    const bool breaks = is_one_of(name, {"br", "p", "div", "li", "tr", "pre"});
    const bool is_a_tag = contains(tag, ">") && (breaks || is_one_of(name, {"b", "i", "u", "a", "em", "strong", "span",
                                                                            "code", "font", "tt", "td", "blockquote"}));
    plain.append(text.substr(0, open)).append(!is_a_tag ? "<" : breaks ? "\n" : "");
    text.remove_prefix(open + (is_a_tag ? tag.find('>') + 1 : 1));
  }
  return plain.append(text);
}

std::string without_markup(std::string_view line) {
  std::string text = without_tags(line);
  constexpr std::pair<std::string_view, std::string_view> kChanges[] = {
      {"&nbsp;", " "},   {"&#160;", " "},   {"\u00a0", " "},  {"\u200b", ""},   {"&ndash;", "--"}, {"&mdash;", "--"},
      {"&#8211;", "--"}, {"&#8212;", "--"}, {"\u2013", "--"}, {"\u2014", "--"}, {"\u2212", "-"},   {"\u2011", "-"},
      {"\u2010", "-"},   {"&#45;", "-"},    {"\u2018", "'"},  {"\u2019", "'"},  {"&#39;", "'"},    {"&#x27;", "'"},
      {"&quot;", "\""},  {"&lt;", "<"},     {"&gt;", ">"},    {"&amp;", "&"},   {"\\_", "_"},      {"\\-", "-"},
      {"\\=", "="},      {"`", ""},         {"*", ""},        {"\t", " "}};
  for (const auto& [from, to] : kChanges) {
    if (contains(text, from)) text = replace_all(text, from, to);
  }
  while (contains(text, "  ")) text = replace_all(text, "  ", " ");
  if (contains(text, " has waited at ") && !contains(text, "--Thread "))
    text = replace_all(text, "Thread ", "--Thread ");
  return text;
}

/// Puts a break before each phrase that starts one of the server's lines.
std::string with_breaks(std::string text) {
  constexpr std::string_view kStarts[] = {"OS WAIT ARRAY INFO",
                                          "--Thread ",
                                          "Mutex at ",
                                          "RW-latch at ",
                                          "a writer (thread id",
                                          "number of readers",
                                          "Last time ",
                                          "RW-shared spins",
                                          "Spin rounds per wait",
                                          "Trx id counter",
                                          "Main thread ",
                                          "Number of rows",
                                          "Dictionary memory allocated",
                                          "LATEST DETECTED DEADLOCK",
                                          "LATEST FOREIGN KEY ERROR",
                                          kFooter};
  const auto holds = [&](std::string_view start) { return contains(text, start); };
  const bool has_lost_breaks = std::ranges::count_if(kStarts, holds) > 1 || contains(text, "MONITOR OUTPUT ====");
  if (!has_lost_breaks) return text;
  for (const std::string_view start : kStarts) text = replace_all(text, start, "\n" + std::string(start));
  text = replace_all(replace_all(text, " ====", "\n===="), " -----", "\n-----");
  return replace_all(text, "InnoDB state: ", "InnoDB\nstate: ");
}

}  // namespace

std::vector<std::string> restore_lines(std::string_view line) {
  // Batch output and JSON logs escape their newlines.
  const bool is_escaped = contains(line, "\\n") && (contains(line, kHeader) || contains(line, "\\n\""));
  std::string plain = is_escaped ? replace_all(line, "\\n", "\n") : std::string(line);
  // syslog daemons write them in octal.
  for (const auto& [code, character] : {std::pair{"#012", "\n"}, {"\\012", "\n"}, {"#015", ""}, {"#011", " "}}) {
    if (contains(plain, code)) plain = replace_all(plain, code, character);
  }
  plain = without_markup(plain);
  std::vector<std::string> lines;
  for (const std::string_view part : split(plain, '\n')) {
    const std::string broken = with_breaks(std::string(part));
    for (const std::string_view each : split(broken, '\n')) {
      if (!trim(each).empty()) lines.emplace_back(trim(each));
    }
  }
  return lines;
}

}  // namespace dictstorm
