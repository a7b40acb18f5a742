#pragma once

#include "dictstorm/base/stop.h"
#include "dictstorm/commands/option.h"
#include "dictstorm/commands/team.h"
#include "dictstorm/mysql/server_info.h"

namespace dictstorm {

/// What every command that talks to a server is given.
struct Context {
  Target target;
  std::stop_token stop;
  Team& team = one_host();
  std::string command_line;  ///< Without any password.
  bool quiet = false;        ///< No line for each second.
  bool allow_live = false;   ///< The user has allowed it, or the server is dictstorm's own.
  fs::path journal;          ///< Gets the result as it grows. May be empty.

  ServerSession connect() const { return {target, stop}; }
};

// The checks that protect a server and its data.

/// Asks on the terminal. Throws unless the answer is yes, and where there is no terminal.
void require_confirmation(std::string_view question, const std::stop_token& stop);

/// Takes back what a killed dictstorm left on the server: changed settings, and a sweep's statement. If the server
/// cannot be reached, the command itself will say so.
void clear_leftovers(const Context& context);

/// Throws if other programs are using the server, unless the context allows that. The command has so many connections
/// open. Call it on every member of a team.
void refuse_live_server(const Context& context, const std::vector<Target>& known_replicas, int open_connections);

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
// These are defined in the module experiment.
Command capacity_command();
Command demo_command();
Command study_command();
Command tune_command();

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
