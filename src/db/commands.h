#pragma once

#include <fmt/format.h>
#include <cstdint>
#include <span>
#include <string_view>

// The client's side of the protocol, for the commands that the event loop sends without the library.

namespace dictstorm {

/// Adds a command to `out`, in as many packets as it takes. `head` starts with the command's number.
void append_command(std::string_view head, std::string_view text, fmt::memory_buffer& out);

void append_close(std::uint32_t statement, fmt::memory_buffer& out);

/// Each of `literals` is a whole number, or text in single quotes with nothing escaped.
void append_execute(std::uint32_t statement, std::span<const std::string_view> literals, bool has_query_attributes,
                    fmt::memory_buffer& out);

}  // namespace dictstorm
