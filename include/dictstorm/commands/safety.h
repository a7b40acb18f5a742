#pragma once

#include "dictstorm/commands/context.h"

namespace dictstorm {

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
