#pragma once

#include <span>

#include "dictstorm/commands/command.h"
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
  void note_given(const Option& option, std::string_view text);

  ClientOptions client_;
  bool names_a_server_ = false;
  std::string as_given_;
};

}  // namespace dictstorm
