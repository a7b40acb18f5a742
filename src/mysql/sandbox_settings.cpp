#include <unistd.h>

#include "dictstorm/base/lists.h"
#include "dictstorm/base/process.h"
#include "dictstorm/base/units.h"
#include "dictstorm/mysql/sandbox.h"

namespace dictstorm {
namespace {

/// These skip the waits for the disk. The redo log and the doublewrite buffer stay on, so that the server starts again
/// after a kill, which can also cut the write of a page short.
ServerSettings bulk_settings(const Installation& installation) {
  ServerSettings settings{{"skip_log_bin", ""},
                          {"performance_schema", "OFF"},
                          {"innodb_flush_method", "nosync"},
                          {"innodb_flush_log_at_trx_commit", "2"},
                          {"innodb_stats_persistent", "OFF"},
                          {"innodb_buffer_pool_size", "1G"}};
  if (!installation.dialect().has_mysql_8_options()) return settings;
  // Not every 8.0 has these.
  settings.insert({{"loose_innodb_extend_and_initialize", "OFF"},
                   {"loose_innodb_log_writer_threads", "OFF"},
                   {"loose_innodb_redo_log_capacity", "256M"}});
  return settings;
}

void append_options(std::vector<std::string>& options, const ServerSettings& settings) {
  for (const auto& [name, value] : settings)
    options.push_back("--" + replace_all(name, "_", "-") + (value.empty() ? "" : "=" + value));
}

Finished validate(const Installation& installation, const ServerSettings& settings) {
  const TemporaryFolder folder("dictstorm-validate");
  Launch launch{.arguments = base_arguments(installation, folder.path()), .folder = folder.path()};
  launch.arguments.emplace_back("--socket=mysql.sock");
  append_all(launch.arguments, server_options({.settings = settings}, installation));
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

/// Looks for a shared library, given as a path or as a name such as `eatmydata`, beside the server and in the
/// system's folders.
std::optional<fs::path> find_library(const Installation& installation, const std::string& name) {
  if (contains(name, "/")) return fs::is_regular_file(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  const std::string stem = name.starts_with("lib") ? name : "lib" + name;
  for (const fs::path& folder : {installation.base_folder / "lib", fs::path("/usr/lib/x86_64-linux-gnu"),
                                 fs::path("/usr/lib64"), fs::path("/usr/lib"), fs::path("/usr/local/lib")}) {
    for (const char* ending : {"", ".so", ".so.2", ".so.1"}) {
      if (std::error_code ignored; fs::is_regular_file(folder / (stem + ending), ignored))
        return folder / (stem + ending);
    }
  }
  return std::nullopt;
}

}  // namespace

fs::path locate_server(const fs::path& wanted) {
  const std::vector<fs::path> usual{"/usr/sbin",       "/usr/libexec",   "/usr/local/mysql/bin",
                                    "/usr/local/sbin", "/usr/local/bin", "/opt/mysql/bin"};
  if (!wanted.empty()) {
    const fs::path path = wanted.has_parent_path() ? wanted : find_program(wanted.string(), usual).value_or(wanted);
    if (access(path.c_str(), X_OK) != 0 || fs::is_directory(path))
      throw usage_error("--mysqld: {} is not a program", wanted.string());
    return path;
  }
  for (const char* name : {"mysqld", "mariadbd"}) {
    if (const auto found = find_program(name, usual)) return *found;
  }
  throw environment_error(
      "there is no mysqld on PATH or in the usual places\n"
      "  Name one with --mysqld PATH, or install one: your system's mysql-server package, or without root\n"
      "  `micromamba create -p ./mysql -c conda-forge mysql-server=8.4` and --mysqld ./mysql/bin/mysqld.");
}

Installation find_installation(const fs::path& mysqld) {
  Installation found{.mysqld = fs::canonical(locate_server(mysqld))};
  found.base_folder = found.mysqld.parent_path().parent_path();
  const Finished asked = run_program({.arguments = {found.mysqld, "--no-defaults", "--version"}});
  const auto version = text_after(asked.output, " Ver ");
  if (asked.exit_code != 0 || !version) {
    throw environment_error("{} does not answer --version as a MySQL server does\n  {:.500}", found.mysqld.string(),
                            trim(asked.errors + asked.output));
  }
  found.version = split(*version, ' ').front();

  return found;
}

std::vector<std::string> base_arguments(const Installation& installation, const fs::path& data_folder) {
  std::vector<std::string> arguments{installation.mysqld, "--no-defaults",
                                     "--basedir=" + installation.base_folder.string(),
                                     "--datadir=" + data_folder.string()};
  if (geteuid() == 0) arguments.emplace_back("--user=root");
  return arguments;
}

void add_setting(ServerSettings& settings, std::string_view assignment) {
  std::string name = replace_all(to_lower(trim(assignment.substr(0, assignment.find('=')))), "-", "_");
  if (name.starts_with("__")) name.erase(0, 2);
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") != name.npos) {
    throw usage_error("'{}' is not NAME=VALUE", assignment);
  }
  if (is_one_of(
          text_after(name, "loose_").value_or(name),
          {"datadir", "socket", "pid_file", "log_error", "user", "daemonize", "defaults_file", "defaults_extra_file",
           "innodb_data_home_dir", "innodb_undo_directory", "innodb_log_group_home_dir", "innodb_directories"})) {
    throw usage_error("{} cannot be set: a sandbox keeps its server inside its own folder", name);
  }
  settings[name] = trim(text_after(assignment, "=").value_or(""));
}

std::vector<std::string> server_options(const SandboxSpec& spec, const Installation& installation) {
  std::vector<std::string> options{"--bind-address=127.0.0.1"};
  if (!spec.settings.contains("port")) options.emplace_back("--skip-networking");
  if (installation.dialect().has_mysql_8_options()) options.emplace_back("--loose-mysqlx=OFF");
  if (spec.profile == Profile::bulk) append_options(options, bulk_settings(installation));
  append_options(options, spec.settings);
  return options;
}

ServerSettings permanent_settings(const ServerSettings& settings) {
  ServerSettings permanent = settings;
  std::erase_if(permanent, [](const auto& setting) {
    return !is_one_of(setting.first,
                      {"innodb_page_size", "lower_case_table_names", "innodb_data_file_path", "server_id"});
  });
  return permanent;
}

std::vector<std::string> adjusted_settings(ServerSettings asked, const std::map<std::string, std::string>& variables) {
  // The default is lowered too where there are too few files for it.
  if (const auto version = lookup(variables, "version"); version && !asked.contains("loose_table_open_cache"))
    asked.emplace("table_open_cache", std::to_string(dialect_of(*version).default_open_cache()));
  std::vector<std::string> sentences;
  for (const auto& [name, value] : asked) {
    const auto used = variables.find(name.starts_with("loose_") ? name.substr(name.find('_') + 1) : name);
    if (used == variables.end() || used->second.empty()) continue;
    const auto wanted = parse_option_number(value);
    if (const auto taken = parse_option_number(used->second); !wanted || !taken || wanted == taken) continue;
    sentences.push_back(
        fmt::format("the server runs with {}={}, not {}", used->first, used->second, value.empty() ? "ON" : value));
    const auto files = lookup(variables, "open_files_limit");
    if (files && is_one_of(used->first, {"table_open_cache", "max_connections"}))
      sentences.back() += "; its open_files_limit is " + *files;
  }
  return sentences;
}

std::vector<fs::path> preloaded_libraries(const SandboxSpec& spec, const Installation& installation) {
  std::vector<fs::path> libraries;
  for (const std::string& name : spec.preload) {
    const auto found = find_library(installation, name);
    if (!found) throw environment_error("cannot find the library {} to preload; install it, or give its path", name);
    libraries.push_back(*found);
  }
  if (spec.profile != Profile::bulk) return libraries;
  for (const char* name : {"jemalloc", "eatmydata"}) {
    const auto found = find_library(installation, name);
    if (found && !includes(libraries, *found)) libraries.push_back(*found);
  }
  return libraries;
}

std::optional<std::string> why_settings_refused(const Installation& installation, const ServerSettings& settings) {
  const bool loads_plugins =
      std::ranges::any_of(settings, [](const auto& setting) { return contains(setting.first, "plugin_load"); });
  if (settings.empty() || loads_plugins) return std::nullopt;
  const Finished with = validate(installation, settings);
  if (with.exit_code == 0) return std::nullopt;
  const Finished without = validate(installation, {});
  if (without.exit_code != 0) return std::nullopt;
  const std::vector<std::string_view> anyway = errors_in(without.errors);
  for (const std::string_view error : errors_in(with.errors)) {
    if (!includes(anyway, error)) return std::string(error);
  }
  return "it gives no reason";
}

}  // namespace dictstorm
