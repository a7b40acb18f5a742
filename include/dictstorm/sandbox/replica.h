#pragma once

#include "dictstorm/sandbox/sandbox.h"

namespace dictstorm {

/// Starts a new sandbox as a replica, from the source's first binary log on. `source` is a sandbox's folder, a
/// socket's path or HOST:PORT, and is reached as root without a password. It is only read.
void start_replica(const Sandbox& sandbox, SandboxSpec spec, std::string_view source, const std::stop_token& stop);

}  // namespace dictstorm
