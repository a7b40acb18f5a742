#include <unistd.h>

#include "dictstorm/base/process.h"
#include "dictstorm/mysql/sandbox_settings.h"

namespace dictstorm {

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

}  // namespace dictstorm
