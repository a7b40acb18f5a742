#include "dictstorm/analysis/cure.h"

#include <algorithm>

#include "dictstorm/base/units.h"

namespace dictstorm {

Cure cure_for(std::uint64_t evictable, std::uint64_t never_evicted, const CacheSettings& now, const Costs& costs,
              const Dialect& dialect) {
  const double entries = as_real(evictable + never_evicted);
  Cure cure{.working_set = evictable,
            .estimated_memory_bytes = entries * costs.bytes_per_entry +
                                      open_handles(now, entries, now.handle_instances) * costs.bytes_per_handle,
            .memory_measured = costs.memory_basis == Basis::measured};
  if (evictable + kServersOwnEntries > dialect.largest_definition_cache()) return cure;
  // The entries then fill under 75% of it, and inspect warns from 80% on.
  const std::uint64_t with_room = (evictable + evictable / 3 + kServersOwnEntries + 999) / 1000 * 1000;
  cure.table_definition_cache = std::max(std::min(with_room, dialect.largest_definition_cache()), now.definitions);
  return cure;
}

}  // namespace dictstorm
