#pragma once

#include <span>
#include <string>
#include <string_view>

namespace dictstorm {

/// A file compiled into the program by cmake/Embed.cmake.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

using EmbeddedFiles = std::span<const EmbeddedFile>;

/// `0.1.0 (commit 1a2b3c4)`
std::string program_version();

}  // namespace dictstorm
