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

}  // namespace dictstorm
