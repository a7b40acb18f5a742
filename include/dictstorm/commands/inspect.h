#pragma once

#include "dictstorm/commands/measurement.h"

namespace dictstorm {

struct InspectSpec {
  std::string existing;  ///< A pattern for LIKE; empty for every schema.
  Duration time = 60s;
  SamplingSpec sampling;
  std::optional<double> grow;
  std::optional<double> rate;  ///< Of today's tenants, in place of the one that is seen.
  std::optional<Costs> costs;
};

Options inspect_options(InspectSpec& spec);

/// Takes the inventory while it watches, and ends when both are done.
Measured inspect_server(const Context& context, const InspectSpec& spec, const fs::path& journal);

}  // namespace dictstorm
