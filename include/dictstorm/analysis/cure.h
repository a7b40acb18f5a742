#pragma once

#include "dictstorm/outlook/model.h"
#include "dictstorm/result/result.h"

namespace dictstorm {

/// Room in the cache for the server's own tables.
inline constexpr std::uint64_t kServersOwnEntries = 1000;

/// The table_definition_cache that holds a server's entries with room to grow, and the memory that they then take. It
/// is never below the present setting. Every command gets its cure from here.
Cure cure_for(std::uint64_t evictable, std::uint64_t never_evicted, const CacheSettings& now, const Costs& costs,
              const Dialect& dialect);

}  // namespace dictstorm
