#pragma once

#include <set>

#include "dictstorm/base/file.h"
#include "dictstorm/mysql/target.h"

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

/// The connection options of a command line.
struct ClientOptions {
  bool no_defaults = false;
  fs::path defaults_file;
  fs::path defaults_extra_file;
  std::optional<std::string> group_suffix;
  std::string login_path;
  std::vector<FileOption> given;  ///< A `password` without a value asks for a prompt.
};

/// Applies the environment, option files, the login path and the command line, in the `mysql` client's order.
Target resolve_target(const ClientOptions& options);

}  // namespace dictstorm
