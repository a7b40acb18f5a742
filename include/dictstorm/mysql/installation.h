#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dictstorm/base/file.h"
#include "dictstorm/mysql/dialect.h"

namespace dictstorm {

/// A server program on this machine.
struct Installation {
  fs::path mysqld;
  fs::path base_folder;
  std::string version;

  Dialect dialect() const { return dialect_of(version); }
};

/// The path of `mysqld`, or if that is empty of the first server on PATH or in the usual places. It runs nothing.
fs::path locate_server(const fs::path& wanted);

/// Likewise, and runs it to ask for its version.
Installation find_installation(const fs::path& mysqld);

/// How every command line of this server begins: no option files, and its data in `data_folder`.
std::vector<std::string> base_arguments(const Installation& installation, const fs::path& data_folder);

/// Looks for a shared library, given as a path or as a name such as `eatmydata`, beside the server and in the
/// system's folders.
std::optional<fs::path> find_library(const Installation& installation, const std::string& name);

}  // namespace dictstorm
