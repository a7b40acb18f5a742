#pragma once

#include <span>

#include "dictstorm/cli/command.h"
#include "dictstorm/commands/context.h"
#include "dictstorm/mysql/client_options.h"

namespace dictstorm {

/// The `mysql` client's connection options.
class ConnectionFlags {
 public:
  Options options();

  /// Whether the command line says which server to use. An account or --no-defaults alone does not.
  bool names_a_server() const { return names_a_server_; }

  Context context(const Invocation& invocation) const;

 private:
  ClientOptions client_;
  bool names_a_server_ = false;
  std::string as_given_;
};

/// Moves `-pSECRET`, `--password=SECRET` and their bare forms from `argv` into `invocation`, and overwrites the secret
/// in `argv`, which is what `ps` shows, as it does for a password in the command of `--exec`. Returns the other
/// arguments.
std::vector<std::string> take_password(std::span<char*> argv, Invocation& invocation);

}  // namespace dictstorm
