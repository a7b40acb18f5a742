#pragma once

#include "dictstorm/commands/measurement.h"

namespace dictstorm {

struct InspectSpec {
  std::string existing;  ///< A pattern for LIKE; empty for every schema.
  Duration time = 60s;
  SamplingSpec sampling;
};

Options inspect_options(InspectSpec& spec);

/// Takes the inventory while it watches, and ends when both are done.
Measured inspect_server(const Context& context, const InspectSpec& spec, const fs::path& journal);

}  // namespace dictstorm
