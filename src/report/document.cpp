#include "dictstorm/report/document.h"

#include <fmt/format.h>
#include <algorithm>

#include "dictstorm/base/encoding.h"
#include "dictstorm/base/text.h"
#include "dictstorm/report/words.h"

namespace dictstorm {
namespace {

constexpr std::size_t kLineWidth = 100;

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](unsigned char c) { return (c & 0xc0) != 0x80; }));
}

std::string table_text(const Table& table) {
  std::vector<std::vector<std::string>> rows = table.rows;
  if (!table.header.empty() && !rows.empty()) rows.insert(rows.begin(), table.header);
  std::vector<std::size_t> widths;
  for (auto& row : rows) {
    std::ranges::transform(row, row.begin(), on_one_line);
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], width_of(row[column]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column)
      line += "  " + row[column] + std::string(widths[column] - width_of(row[column]), ' ');
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string wrapped(std::string_view paragraph) {
  std::string text;
  std::size_t width = 0;
  bool in_command = false;
  for (const std::string_view word : split(paragraph, ' ')) {
    // A command stays on one line, so that it can be pasted.
    const bool may_break = !in_command;
    in_command = word.starts_with("`dictstorm") || (in_command && !contains(word, "`"));
    if (may_break && width > 0 && width + 1 + width_of(word) > kLineWidth) {
      text += "\n ";
      width = 0;
    }
    text.append(text.empty() ? "  " : " ").append(word);
    width += 1 + width_of(word);
  }
  return text + '\n';
}

std::string escape_markdown(std::string_view text) {
  std::string out;
  for (const char c : printable(text)) {
    if (contains("\\`*_[]<>|&~", {&c, 1})) out += '\\';
    out += c == '\n' ? ' ' : c;
  }
  return out;
}

std::string cells(const std::vector<std::string>& row, std::string_view open, std::string_view close,
                  std::string (*escape)(std::string_view)) {
  std::string text;
  for (const std::string& cell : row) text.append(open).append(escape(cell)).append(close);
  return text;
}

}  // namespace

std::string to_text(const Document& document) {
  std::string text;
  for (const Section& section : document) {
    if (!text.empty()) text += '\n';
    if (!section.title.empty()) text += on_one_line(section.title) + '\n';
    text += table_text(section.table);
    for (const std::string& paragraph : section.paragraphs) text += wrapped(on_one_line(paragraph));
  }
  return text;
}

std::string to_markdown(const Document& document) {
  std::string text;
  for (const Section& section : document) {
    if (!section.title.empty()) text += "### " + escape_markdown(section.title) + "\n\n";
    if (const Table& table = section.table; !table.rows.empty()) {
      const std::size_t columns = table.rows.front().size();
      text +=
          cells(table.header.empty() ? std::vector<std::string>(columns) : table.header, "| ", " ", escape_markdown) +
          "|\n";
      text += cells(std::vector<std::string>(columns, "---"), "|", "", escape_markdown) + "|\n";
      for (const auto& row : table.rows) text += cells(row, "| ", " ", escape_markdown) + "|\n";
      text += '\n';
    }
    for (const std::string& paragraph : section.paragraphs) text += escape_markdown(paragraph) + "\n\n";
  }
  return text;
}

std::string to_html(const Section& section) {
  constexpr std::size_t kMostColumnsOnAPhone = 3;
  constexpr std::size_t kLongestUnbroken = 14;
  const Table& table = section.table;
  const auto cell_html = section.has_keys ? prose_html : escape_markup;
  std::string html = section.title.empty() ? "" : "<h2>" + cell_html(section.title) + "</h2>\n";
  if (!table.rows.empty()) {
    // A narrow screen shows each row of a wide table as a card, with these labels.
    html += fmt::format("<div class=\"scroll\"><table{}>\n",
                        table.header.size() > kMostColumnsOnAPhone ? " class=\"wide\"" : "");
    if (!table.header.empty())
      html += "<thead><tr>" + cells(table.header, "<th>", "</th>", escape_markup) + "</tr></thead>\n";
    for (const auto& row : table.rows) {
      html += "<tr>";
      for (std::size_t column = 0; column < row.size(); ++column) {
        html += fmt::format(
            "<td{}{}>{}</td>", row[column].size() <= kLongestUnbroken ? " class=\"short\"" : "",
            column < table.header.size() ? " data-label=\"" + escape_markup(table.header[column]) + "\"" : "",
            cell_html(row[column]));
      }
      html += "</tr>\n";
    }
    html += "</table></div>\n";
  }
  return html + cells(section.paragraphs, "<p>", "</p>\n", prose_html);
}

std::string prose_html(std::string_view text) {
  std::string html;
  // Other backticks are a server's or a user's, and stay as they are.
  for (std::size_t open = text.find("`dictstorm "); open != text.npos; open = text.find("`dictstorm ")) {
    const std::size_t close = std::min(text.find('`', open + 1), text.size());
    html += escape_markup(in_words(text.substr(0, open))) + "<code>" +
            escape_markup(text.substr(open + 1, close - open - 1)) + "</code>";
    text.remove_prefix(std::min(close + 1, text.size()));
  }
  return html + escape_markup(in_words(text));
}

std::string escape_markup(std::string_view text) {
  std::string valid(text);
  make_utf8(valid);
  std::string out;
  for (const char c : printable(valid)) {
    const std::size_t special = std::string_view("&<>\"'").find(c);
    constexpr std::string_view kEntities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    out += special == std::string_view::npos ? std::string_view(&c, 1) : kEntities[special];
  }
  return out;
}

}  // namespace dictstorm
