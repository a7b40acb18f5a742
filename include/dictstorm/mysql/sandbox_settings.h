#pragma once

#include <map>

#include "dictstorm/base/file.h"
#include "dictstorm/base/names.h"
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

enum class Profile : std::uint8_t { stock, bulk };
constexpr auto names_of(Profile) { return EnumNames<Profile, 2>{{"stock", "bulk"}}; }

/// Server options by name, with `_` between words. An empty value gives the bare option.
using ServerSettings = std::map<std::string, std::string>;

/// Adds `NAME=VALUE` or `NAME`. Refuses the options that would move the server out of its folder.
void add_setting(ServerSettings& settings, std::string_view assignment);

struct SandboxSpec {
  Profile profile = Profile::stock;
  fs::path mysqld;
  ServerSettings settings;
  std::vector<std::string> preload;
  bool outlives_us = false;
};

/// The profile's options, then the user's.
std::vector<std::string> server_options(const SandboxSpec& spec, const Installation& installation);

/// The settings that a data folder is made with and cannot be opened without.
ServerSettings permanent_settings(const ServerSettings& settings);

/// A sentence for each number or switch that the server did not take as it was given. A server moves a value into its
/// allowed range, and says so only in its log.
std::vector<std::string> adjusted_settings(ServerSettings asked, const std::map<std::string, std::string>& variables);

/// The libraries for LD_PRELOAD: those asked for, and for `bulk` the helpful ones that this machine has.
std::vector<fs::path> preloaded_libraries(const SandboxSpec& spec, const Installation& installation);

/// Why the server would not start with these settings, in its own words; found without starting it. Empty if it accepts
/// them, and also where it cannot tell: before 8.0.16, and when they load plugins, which bring options of their own.
std::optional<std::string> why_settings_refused(const Installation& installation, const ServerSettings& settings);

}  // namespace dictstorm
