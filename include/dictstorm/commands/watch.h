#pragma once

#include "dictstorm/commands/measurement.h"
#include "dictstorm/probe/monitoring.h"

namespace dictstorm {

struct WatchSpec {
  Duration time{};  ///< 0 for until interrupted.
  SamplingSpec sampling;
  std::optional<HostAndPort> listen;
  fs::path events;
  bool profile_server = false;
  fs::path profile_folder;
  bool quiet = false;
};

Options watch_options(WatchSpec& spec);

/// Throws a usage error if sampling is off, since a command without a load has nothing else to go by.
void require_sampling(const SamplingSpec& sampling);

Measured watch_server(const Context& context, const WatchSpec& spec, const fs::path& journal);

}  // namespace dictstorm
