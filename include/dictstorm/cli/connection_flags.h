#pragma once

#include <span>

#include "dictstorm/cli/command.h"
#include "dictstorm/commands/context.h"
#include "dictstorm/db/client_options.h"

namespace dictstorm {

/// The `mysql` client's connection options.
class ConnectionFlags {
 public:
  Options options();

  /// Whether the command line says anything about a server.
  bool any_given(const Invocation& invocation) const { return given_ || invocation.password_given; }

  Context context(const Invocation& invocation) const;

 private:
  ClientOptions client_;
  bool given_ = false;
};

/// Moves `-pSECRET`, `--password=SECRET` and their bare forms from `argv` into `invocation`, and overwrites the secret
/// in `argv`, which is what `ps` shows, as it does for a password in the command of `--exec`. Returns the other
/// arguments.
std::vector<std::string> take_password(std::span<char*> argv, Invocation& invocation);

}  // namespace dictstorm
