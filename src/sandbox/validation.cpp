#include "dictstorm/sandbox/validation.h"

#include <algorithm>

#include "dictstorm/base/process.h"
#include "dictstorm/base/text.h"

namespace dictstorm {

namespace {

Finished validate(const Installation& installation, const ServerSettings& settings) {
  const TemporaryFolder folder("dictstorm-validate");
  Launch launch{.arguments = base_arguments(installation, folder.path()), .folder = folder.path()};
  launch.arguments.emplace_back("--socket=mysql.sock");
  for (std::string& option : server_options({.settings = settings}, installation))
    launch.arguments.push_back(std::move(option));
  if (!installation.dialect().has_mysql_8_options()) {
    launch.arguments.insert(launch.arguments.end(), {"--help", "--verbose"});
  } else {
    launch.arguments.emplace_back("--validate-config");
  }
  return run_program(launch);
}

/// The messages of the errors in a log, without their times and codes.
std::vector<std::string_view> errors_in(std::string_view log) {
  std::vector<std::string_view> errors;
  for (const std::string_view line : split(log, '\n')) {
    std::string_view message = text_after(line, "[ERROR] ").value_or("");
    while (message.starts_with('[')) message = text_after(message, "] ").value_or("");
    if (!message.empty() && message != "Aborting") errors.push_back(message);
  }
  return errors;
}

}  // namespace

std::optional<std::string> refusal_of(const Installation& installation, const ServerSettings& settings) {
  const bool loads_plugins =
      std::ranges::any_of(settings, [](const auto& setting) { return contains(setting.first, "plugin_load"); });
  if (settings.empty() || loads_plugins) return std::nullopt;
  const Finished with = validate(installation, settings);
  if (with.exit_code == 0) return std::nullopt;
  const Finished without = validate(installation, {});
  if (without.exit_code != 0) return std::nullopt;
  const std::vector<std::string_view> anyway = errors_in(without.errors);
  for (const std::string_view error : errors_in(with.errors)) {
    if (std::ranges::count(anyway, error) == 0) return std::string(error);
  }
  return "it gives no reason";
}

}  // namespace dictstorm
