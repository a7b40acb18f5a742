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
  bool has_keys =
      false;  ///< Its title and table have dictstorm's keys, which a page puts in words, and no one else's text.
};

/// What a report says, apart from how it looks.
using Document = std::vector<Section>;

std::string to_text(const Document& document);
std::string to_markdown(const Document& document);
std::string to_html(const Section& section);

/// Escapes a sentence for a page, with words for keys, and commands set as code.
std::string prose_html(std::string_view text);

/// For the content and the attributes of HTML and XML.
std::string escape_markup(std::string_view text);

}  // namespace dictstorm
