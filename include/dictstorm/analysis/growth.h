#pragma once

#include <span>

#include "dictstorm/outlook/model.h"

namespace dictstorm {

/// The outlook from a small size up to the scenario's own, today and with the cure.
Growth growth_to(const Scenario& scenario, std::size_t steps);

/// One eviction pass that was timed.
struct TimedPass {
  double cached = 0;
  double evicted = 0;
  double seconds = 0;
};

/// The two times of the costs, from an idle server's passes. Needs passes of two different sizes.
std::optional<Costs> fit_costs(std::span<const TimedPass> passes);

}  // namespace dictstorm
