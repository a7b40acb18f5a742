#pragma once

#include "dictstorm/commands/measurement.h"

namespace dictstorm {

struct WatchSpec {
  Duration time{};  ///< 0 for until interrupted.
  SamplingSpec sampling;
};

Options watch_options(WatchSpec& spec);

Measured watch_server(const Context& context, const WatchSpec& spec, const fs::path& journal);

}  // namespace dictstorm
