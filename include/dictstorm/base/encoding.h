#pragma once

#include <string>
#include <string_view>

namespace dictstorm {

bool is_utf16(std::string_view bytes);

/// Drops a BOM and CRs and converts UTF-16, but keeps other bytes as they are, as a password needs.
std::string normalise_text(std::string_view bytes);

/// Takes text that is not UTF-8 for Windows-1252. Returns whether it had to.
bool make_utf8(std::string& text);

/// Both of the above: text as any editor or shell saves it.
std::string decode_text(std::string_view bytes);

}  // namespace dictstorm
