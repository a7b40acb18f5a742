#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dictstorm/base/names.h"
#include "dictstorm/mysql/installation.h"

namespace dictstorm {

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
