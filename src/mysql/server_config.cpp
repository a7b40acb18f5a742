#include <cmath>
#include <ranges>
#include "dictstorm/base/lists.h"
#include "dictstorm/base/log.h"
#include "dictstorm/base/process.h"
#include "dictstorm/base/units.h"
#include "dictstorm/mysql/sandbox.h"

namespace dictstorm {
namespace {

/// Why a setting is left out, by a pattern for NAME=VALUE.
constexpr std::pair<const char*, std::string_view> kLeftOut[] = {
    {R"(\A(init_|\w*(plugin|audit|exec|preload|malloc|keyring|encrypt|time_zone)))", "it runs or loads something"},
    {R"(\A\w*(replica|slave|master|(?<!re)source|relay|gtid|wsrep|rpl_|ndb|read_only|report_|server_id))",
     "it is for replication or a cluster"},
    {R"(\A((\w+_)?port=|\w*(socket|address|networking|proxy|mysqlx|ssl|tls)))", "it is about ports and addresses"},
    {R"(\A(\w*(dir|director\w+|_file|_path|log_error|chroot|language)=|.*[/\\]|.*=\.\.))", "it names a path"},
    {R"(\A(user=|daemonize|\w*(grant_tables|authentication|offline_mode)))", "a sandbox has its own user and login"},
    {R"(\A(memlock|large_pages|innodb_(dedicated|numa|force)|help|version|\w*(initialize\w*|validate_config)=\z))",
     "it cannot work in a sandbox"}};

/// The server's options in the file and its includes, as the server reads them.
ServerSettings read_by(const Installation& server, const fs::path& file) {
  // The server stops at a BOM, and silently ignores a file that anyone can write to.
  const TemporaryFolder folder("dictstorm-config");
  const std::string text = normalise_text(read_input(file, 16 * kMiB));
  if (has_match(text, R"(\x00|^[^#;\n]*(\x1b|\xc2\xa0))"))
    throw usage_error("it holds a NUL, a colour code or a no-break space");
  write_file(folder.path() / "my.cnf", text);
  fs::permissions(folder.path() / "my.cnf", fs::perms::owner_read);
  const Finished read = run_program(
      {.arguments = {server.mysqld, "--defaults-file=" + (folder.path() / "my.cnf").string(), "--print-defaults"},
       .folder = fs::absolute(file).parent_path()});
  if (read.exit_code != 0)
    throw usage_error("mysqld cannot read it: {}",
                      replace_all(trim(read.errors), (folder.path() / "my.cnf").string(), file.string()));
  ServerSettings settings;
  const std::string options =
      replace_all(" " + std::string(text_after(read.output, "\n").value_or("")), " --", {"\0", 1});
  for (const std::string_view option : split(options, '\0') | std::views::drop(1)) {
    const std::string name = replace_all(to_lower(trim(option.substr(0, option.find('=')))), "-", "_");
    settings[name.substr(name.starts_with("loose_") ? 6 : 0)] = trim(text_after(option, "=").value_or(""));
  }
  if (settings.empty()) throw usage_error("it has no option for the server; put them under [mysqld]");
  return settings;
}

}  // namespace

void add_server_config(const fs::path& file, const fs::path& mysqld, ServerSettings& settings) {
  if (file.empty()) return;
  const Installation server = find_installation(mysqld);
  ServerSettings theirs = with_place(file.string(), [&] { return read_by(server, file); });
  // A value can be a password, so only names are logged.
  const auto leave_out = [&](const std::string& name, std::string_view why) {
    log_info("{}: left out {}: {}", file.string(), name, why);
    theirs.erase(name);
  };
  for (const auto& [name, value] : ServerSettings(theirs)) {
    const auto* rule = std::ranges::find_if(
        kLeftOut, [&](const auto& each) { return has_match(fmt::format("{}={}", name, value), each.first); });
    if (rule != std::end(kLeftOut)) leave_out(name, rule->second);
  }
  if (parse_option_number(lookup(theirs, "innodb_buffer_pool_size").value_or("0")) >
      available_memory_bytes().value_or(HUGE_VAL))
    leave_out("innodb_buffer_pool_size", "it is larger than the free memory of this host");
  while (const auto refusal = why_settings_refused(server, theirs)) {
    // Backwards, so that a name is found before the shorter one that it starts with.
    const auto is_named = [&](const auto& each) { return contains(replace_all(*refusal, "-", "_"), each.first); };
    const auto refused = std::find_if(theirs.rbegin(), theirs.rend(), is_named);
    if (refused == theirs.rend())
      throw usage_error("{}: mysqld {} refuses it: {}", file.string(), server.version, *refusal);
    leave_out(std::string(refused->first), fmt::format("mysqld {} lacks it, or refuses its value", server.version));
  }
  settings.merge(theirs);
}

}  // namespace dictstorm
