#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace dictstorm {

/// Frames a payload of the MySQL protocol: three bytes of length, and a sequence number.
inline void append_packet(std::string& out, std::uint8_t sequence, std::string_view payload) {
  for (const int shift : {0, 8, 16}) out += static_cast<char>(payload.size() >> shift);
  out += static_cast<char>(sequence);
  out += payload;
}

}  // namespace dictstorm
