#pragma once

#include <stop_token>
#include <string>

#include "dictstorm/base/host_share.h"
#include "dictstorm/commands/option.h"
#include "dictstorm/commands/team.h"
#include "dictstorm/mysql/server_info.h"

namespace dictstorm {

/// What every command that talks to a server is given.
struct Context {
  Target target;
  std::stop_token stop;
  Team& team;
  std::string command_line;  ///< Without any password.
  bool quiet = false;        ///< No line for each second.
  bool allow_live = false;   ///< The user has allowed it, or the server is dictstorm's own.

  ServerSession connect() const { return {target, stop}; }
  Context with_stop(std::stop_token other) const {
    Context copy = *this;
    copy.stop = std::move(other);
    return copy;
  }
};

Option dataset_option(std::string& name);

/// --existing
Option pattern_option(std::string help, std::string& pattern);

/// Takes back what a killed dictstorm left on the server: changed settings, and a sweep's statement. If the server
/// cannot be reached, the command itself will say so.
void clear_leftovers(const Context& context);

}  // namespace dictstorm
