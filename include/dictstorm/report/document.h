#pragma once

#include <string>
#include <vector>

namespace dictstorm {

struct Table {
  std::vector<std::string> header;  ///< May be empty.
  std::vector<std::vector<std::string>> rows;
};

/// Plain text throughout: each output format escapes it.
struct Section {
  std::string title;
  Table table;
  std::vector<std::string> paragraphs;
};

/// What a report says, apart from how it looks.
using Document = std::vector<Section>;

std::string to_text(const Document& document);
std::string to_markdown(const Document& document);
std::string to_html(const Section& section);

/// For the content and the attributes of HTML and XML.
std::string escape_markup(std::string_view text);

}  // namespace dictstorm
