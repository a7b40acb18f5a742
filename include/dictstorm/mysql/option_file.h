#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "dictstorm/base/file.h"

namespace dictstorm {

struct FileOption {
  std::string name;  ///< Lower case, with `-` for `_`.
  std::optional<std::string> value;
  std::string origin;  ///< `file:line`
  std::string group;
};

/// The options of the given lower-case groups, in file order, with !include and !includedir followed.
std::vector<FileOption> read_option_file(const fs::path& path, const std::set<std::string>& groups);

/// The lower-case groups of a file that hold a password, without following its includes.
std::set<std::string> groups_with_a_password(const fs::path& path);

/// Like `read_option_file`, for the obfuscated file that mysql_config_editor writes.
std::vector<FileOption> read_login_file(const fs::path& path, const std::set<std::string>& groups);

}  // namespace dictstorm
