#pragma once

#include "dictstorm/commands/team.h"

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
  Context with_stop(std::stop_token other) const {
    Context copy = *this;
    copy.stop = std::move(other);
    return copy;
  }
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

}  // namespace dictstorm
