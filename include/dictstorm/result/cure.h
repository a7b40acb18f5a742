#pragma once

#include <span>

#include "dictstorm/result/cache_model.h"
#include "dictstorm/result/result.h"

namespace dictstorm {

/// Room in the cache for the server's own tables.
inline constexpr std::uint64_t kServersOwnEntries = 1000;

/// The table_definition_cache that holds a server's entries with room to grow, and the memory that they then take. It
/// is never below the present setting. Every command gets its cure from here.
Cure cure_for(std::uint64_t evictable, std::uint64_t never_evicted, const CacheSettings& now, const Costs& costs,
              const Dialect& dialect);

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
