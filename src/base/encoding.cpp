#include "dictstorm/base/encoding.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "dictstorm/base/text.h"

namespace dictstorm {

namespace {

enum class ByteOrder : std::uint8_t { little, big };

void append_utf8(std::string& out, char32_t point) {
  const int trailing = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  constexpr char32_t kLead[] = {0, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(kLead[trailing] | (point >> (6 * trailing)));
  for (int rest = trailing - 1; rest >= 0; --rest) out += static_cast<char>(0x80 | ((point >> (6 * rest)) & 0x3f));
}

std::optional<ByteOrder> utf16_order(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe")) return ByteOrder::little;
  if (bytes.starts_with("\xfe\xff")) return ByteOrder::big;
  if (bytes.size() < 4 || bytes.size() % 2 != 0) return std::nullopt;
  if (bytes[0] != 0 && bytes[1] == 0 && bytes[2] != 0 && bytes[3] == 0) return ByteOrder::little;
  if (bytes[0] == 0 && bytes[1] != 0 && bytes[2] == 0 && bytes[3] != 0) return ByteOrder::big;
  return std::nullopt;
}

std::string from_utf16(std::string_view bytes, ByteOrder order) {
  const std::size_t high = order == ByteOrder::big ? 0 : 1;
  const auto unit = [&](std::size_t at) -> char32_t {
    return static_cast<unsigned char>(bytes[at + high]) * 256U + static_cast<unsigned char>(bytes[at + 1 - high]);
  };
  std::string out;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t point = unit(at);
    if ((point & 0xfc00) == 0xd800 && at + 3 < bytes.size() && (unit(at + 2) & 0xfc00) == 0xdc00) {
      at += 2;
      point = 0x10000 + ((point & 0x3ff) << 10) + (unit(at) & 0x3ff);
    } else if ((point & 0xf800) == 0xd800) {
      point = 0xfffd;
    }
    append_utf8(out, point);
  }
  return out;
}

bool is_utf8(std::string_view text) {
  int expected = 0;
  for (const unsigned char c : text) {
    if (((c & 0xc0) == 0x80) != (expected > 0) || c == 0xc0 || c == 0xc1 || c > 0xf4) return false;
    expected = expected > 0 ? expected - 1 : c < 0x80 ? 0 : c < 0xe0 ? 1 : c < 0xf0 ? 2 : 3;
  }
  return expected == 0;
}

std::string from_windows_1252(std::string_view bytes) {
  constexpr std::u16string_view kFrom0x80 = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";
  std::string out;
  for (const unsigned char c : bytes) append_utf8(out, c >= 0x80 && c < 0xa0 ? kFrom0x80[c - 0x80] : c);
  return out;
}

}  // namespace

std::string normalise_text(std::string_view bytes) {
  const auto order = utf16_order(bytes);
  std::string text = order ? from_utf16(bytes, *order) : std::string(bytes);
  while (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.ends_with('\x1a')) text.pop_back();  // the end-of-file mark that `copy a+b` appends
  if (!contains(text, "\r")) return text;
  if (!contains(text, "\n")) std::ranges::replace(text, '\r', '\n');
  return replace_all(replace_all(text, "\r\r\n", "\n"), "\r\n", "\n");
}

bool is_utf16(std::string_view bytes) { return utf16_order(bytes).has_value(); }

bool make_utf8(std::string& text) {
  if (is_utf8(text)) return false;
  text = from_windows_1252(text);
  return true;
}

std::string decode_text(std::string_view bytes) {
  std::string text = normalise_text(bytes);
  make_utf8(text);
  return text;
}

}  // namespace dictstorm
