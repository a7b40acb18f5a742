#include "commands.h"

#include <mysql/mysql.h>
#include <algorithm>
#include <utility>

#include "dictstorm/base/text.h"
#include "dictstorm/db/reply_reader.h"

namespace dictstorm {

namespace {

void append_number(std::uint64_t number, std::size_t width, fmt::memory_buffer& out) {
  for (std::size_t at = 0; at < width; ++at) out.push_back(static_cast<char>(number >> (8 * at)));
}

void append_varying_number(std::uint64_t number, fmt::memory_buffer& out) {
  constexpr std::uint64_t kLargestInOneByte = 250;
  constexpr std::uint64_t kEightBytesFollow = 0xfe;
  if (number > kLargestInOneByte) append_number(kEightBytesFollow, 1, out);
  append_number(number, number > kLargestInOneByte ? 8 : 1, out);
}

}  // namespace

void append_command(std::string_view head, std::string_view text, fmt::memory_buffer& out) {
  for (std::size_t length = kLongestPacket, sequence = 0; length == kLongestPacket; ++sequence) {
    length = std::min(head.size() + text.size(), kLongestPacket);
    append_number(length | (sequence << 24), 4, out);
    const std::string_view part = text.substr(0, length - head.size());
    out.append(std::exchange(head, {}));
    out.append(part);
    text.remove_prefix(part.size());
  }
}

void append_close(std::uint32_t statement, fmt::memory_buffer& out) {
  fmt::memory_buffer body;
  append_number(COM_STMT_CLOSE, 1, body);
  append_number(statement, 4, body);
  append_command({}, {body.data(), body.size()}, out);
}

void append_execute(std::uint32_t statement, std::span<const std::string_view> literals, bool has_query_attributes,
                    fmt::memory_buffer& out) {
  fmt::memory_buffer body;
  append_number(COM_STMT_EXECUTE, 1, body);
  append_number(statement, 4, body);
  append_number(CURSOR_TYPE_NO_CURSOR, 1, body);
  append_number(1, 4, body);  // run it once
  if (!literals.empty()) {
    if (has_query_attributes) append_varying_number(literals.size(), body);
    for (std::size_t first = 0; first < literals.size(); first += 8) body.push_back(0);  // none of these eight is NULL
    body.push_back(1);                                                                   // the types follow
  }
  for (const std::string_view literal : literals) {
    append_number(literal.starts_with('\'') ? MYSQL_TYPE_STRING : MYSQL_TYPE_LONGLONG, 2, body);
    if (has_query_attributes) body.push_back(0);  // it has no name
  }
  for (const std::string_view literal : literals) {
    if (literal.starts_with('\'')) {
      append_varying_number(literal.size() - 2, body);
      body.append(literal.substr(1, literal.size() - 2));
    } else {
      append_number(static_cast<std::uint64_t>(whole_number<std::int64_t>(literal).value_or(0)), 8, body);
    }
  }
  append_command({}, {body.data(), body.size()}, out);
}

}  // namespace dictstorm
