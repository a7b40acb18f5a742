#include "dictstorm/cli/connection_flags.h"

#include <algorithm>

#include "dictstorm/base/passwords.h"

namespace dictstorm {

Options ConnectionFlags::options() {
  const auto passed = [this](const char* name, const char* value, const char* help, char letter = 0) {
    return Option{name, value, help,
                  [this, name](std::string_view text) { client_.given.push_back({name, std::string(text)}); }, letter};
  };
  Options options{
      passed("host", "HOST", "The server's host; localhost means its socket", 'h'),
      passed("port", "PORT", "Its TCP port", 'P'),
      passed("socket", "FILE", "Its Unix socket", 'S'),
      passed("user", "NAME", "The account (default: your login name)", 'u'),
      passed("password", "", "Ask for the password, or give it as -pSECRET or --password=SECRET", 'p'),
      passed("protocol", "tcp|socket", "How to connect"),
      passed("ssl-mode", "disabled|preferred|required|verify_ca|verify_identity",
             "Whether to use TLS, and what to verify"),
      passed("ssl-ca", "FILE", "The certificate authority to trust"),
      passed("ssl-cert", "FILE", "The client's certificate"),
      passed("ssl-key", "FILE", "The client's key"),
      passed("get-server-public-key", "", "Fetch the key that caching_sha2_password needs without TLS"),
      passed("server-public-key-path", "FILE", "Read that key from a file"),
      passed("connect-timeout", "SECONDS", "How long to wait for a connection (default 10)"),
      path_option("defaults-file", "FILE", "Read this option file and no other", client_.defaults_file),
      path_option("defaults-extra-file", "FILE", "Read this option file too", client_.defaults_extra_file),
      {"defaults-group-suffix", "TEXT", "Also read the groups with this suffix",
       [this](std::string_view text) { client_.group_suffix = text; }},
      switch_option("no-defaults", "Read no option file but the login file", client_.no_defaults),
      text_option("login-path", "NAME", "Use this entry of mysql_config_editor's file", client_.login_path)};
  for (Option& option : options) {
    option.about_connection = true;
    option.set = [this, plain = option](std::string_view text) {
      names_a_server_ = names_a_server_ || is_one_of(plain.name, {"host", "port", "socket", "login-path"}) ||
                        plain.name.starts_with("defaults-");
      as_given_ += plain.letter != 0 ? fmt::format(" -{}", plain.letter) : " --" + plain.name;
      if (!plain.value.empty())
        as_given_ += " " + shell_quote(text);
      else if (text != "true")
        as_given_ += "=" + shell_quote(text);
      plain.set(text);
    };
  }
  return options;
}

Context ConnectionFlags::context(const Invocation& invocation) const {
  ClientOptions client = client_;
  if (invocation.password_given) client.given.push_back({"password", invocation.password});
  Target target = resolve_target(client);
  target.flags = as_given_ + (invocation.password_given ? " -p" : "");
  return {.target = std::move(target),
          .stop = invocation.stop,
          .team = invocation.team,
          .command_line = invocation.command_line};
}

std::vector<std::string> take_password(std::span<char*> argv, Invocation& invocation) {
  std::vector<std::string> rest;
  bool after_bare_flag = false;
  for (char* argument : argv) {
    const std::string_view text = argument;
    if (std::exchange(after_bare_flag, false) && !text.starts_with('-')) {
      std::fill_n(argument, text.size(), 'x');
      throw usage_error("-p takes its password without a space, as -pSECRET; alone, it asks for it");
    }
    const std::size_t flag = text.starts_with("--password=") ? text.find('=') + 1
                             : text.starts_with("-p") || text == "--password"
                                 ? text.find_first_of("pd", text[1] == '-' ? 3 : 1) + 1
                                 : 0;
    if (flag == 0) {
      const bool is_a_command = text.starts_with("--exec=") || (!rest.empty() && rest.back() == "--exec");
      rest.emplace_back(text);
      if (is_a_command) std::ranges::copy(without_passwords(text), argument);
      continue;
    }
    after_bare_flag = text == "-p" || text == "--password";
    invocation.password_given = true;
    invocation.password = after_bare_flag ? std::nullopt : std::optional<std::string>(text.substr(flag));
    std::fill(argument + flag, argument + text.size(), '\0');
    if (flag < text.size()) argument[flag] = 'x';
  }
  return rest;
}

}  // namespace dictstorm
