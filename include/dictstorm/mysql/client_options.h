#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dictstorm/mysql/option_file.h"
#include "dictstorm/mysql/target.h"

namespace dictstorm {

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
