#pragma once

#include "dictstorm/commands/context.h"
#include "dictstorm/commands/option.h"

namespace dictstorm {

/// One call of the program.
struct Invocation {
  std::stop_token stop;
  Team& team;
  std::string command_line;  ///< Without any password.
  std::vector<std::string> operands;
  std::set<std::string> given;  ///< The names of its options.
  bool password_given = false;
  std::optional<std::string> password;  ///< Empty when it is to be asked for.
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::string operands;            ///< As the usage line shows them; empty for none.
  bool needs_no_clean_up = false;  ///< It starts nothing and changes no server, so Ctrl-C can end it at once.
  Options options;
  std::function<ExitCode(const Invocation&)> action;
};

/// `Flags` has a member for each flag, `options()` that set those, and `run(invocation)`.
template <typename Flags>
Command make_command(Command command) {
  const auto flags = std::make_shared<Flags>();
  command.options = flags->options();
  command.action = [flags](const Invocation& invocation) { return flags->run(invocation); };
  return command;
}

Command inspect_command();
Command plan_command();
Command create_command();
Command run_command();
Command status_command();
Command drop_command();
Command watch_command();
Command explain_command();
Command report_command();
Command compare_command();
Command sandbox_command();

/// Throws a usage error unless there are from `least` to `most` operands.
inline void require_operands(const Invocation& invocation, std::size_t least, std::size_t most,
                             std::string_view usage) {
  if (invocation.operands.size() < least || invocation.operands.size() > most)
    throw usage_error("expected: dictstorm {}", usage);
}

/// The `mysql` client's connection options.
class ConnectionFlags {
 public:
  Options options();

  /// Whether the command line says which server to use. An account or --no-defaults alone does not.
  bool names_a_server() const { return names_a_server_; }

  Context context(const Invocation& invocation) const;

 private:
  void note_given(const Option& option, std::string_view text);

  ClientOptions client_;
  bool names_a_server_ = false;
  std::string as_given_;
};

}  // namespace dictstorm
