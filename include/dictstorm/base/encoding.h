#pragma once

#include <string>
#include <string_view>

namespace dictstorm {

struct DecodedText {
  std::string utf8;
  bool was_utf16 = false;
  bool was_latin1 = false;
};

/// Text as editors and shells save it: with a BOM or CRLF, as UTF-16, or as Windows-1252 where it is not UTF-8.
DecodedText decode_text(std::string_view bytes);

/// Drops a BOM and CRs and converts UTF-16, but keeps other bytes as they are, as a password needs.
std::string normalise_text(std::string_view bytes);

}  // namespace dictstorm
