#include "dictstorm/report/document.h"

#include <fmt/format.h>
#include <algorithm>

#include "dictstorm/base/encoding.h"
#include "dictstorm/base/text.h"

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
  for (const auto& row : rows) {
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
  for (const std::string_view word : split(paragraph, ' ')) {
    if (width > 0 && width + 1 + width_of(word) > kLineWidth) {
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
    if (!section.title.empty()) text += section.title + '\n';
    text += table_text(section.table);
    for (const std::string& paragraph : section.paragraphs) text += wrapped(paragraph);
  }
  return printable(text);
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
  std::string html = section.title.empty() ? "" : "<h2>" + escape_markup(section.title) + "</h2>\n";
  if (!section.table.rows.empty()) {
    html += "<div class=\"scroll\"><table>\n";
    if (!section.table.header.empty())
      html += "<tr>" + cells(section.table.header, "<th>", "</th>", escape_markup) + "</tr>\n";
    for (const auto& row : section.table.rows) html += "<tr>" + cells(row, "<td>", "</td>", escape_markup) + "</tr>\n";
    html += "</table></div>\n";
  }
  return html + cells(section.paragraphs, "<p>", "</p>\n", escape_markup);
}

std::string escape_markup(std::string_view text) {
  const bool ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  std::string out;
  for (const char c : printable(ascii ? std::string(text) : decode_text(text))) {
    const std::size_t special = std::string_view("&<>\"'").find(c);
    constexpr std::string_view kEntities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    out += special == std::string_view::npos ? std::string_view(&c, 1) : kEntities[special];
  }
  return out;
}

}  // namespace dictstorm
