#pragma once

#include <optional>

#include "dictstorm/result/result.h"

namespace dictstorm {

/// A cache that is fuller than this leaves too little room for growth and for the server's own tables.
inline constexpr double kNearlyFull = 0.8;

/// The server's evictable cache entries as a share of table_definition_cache. A lower bound if the inventory is.
std::optional<double> cache_fill(const Result& result);

/// Of a result that has an inventory.
Standing standing_of(const Result& result);

/// The eviction passes that freed something, by the server's counter if that was on. Otherwise it is an estimate, from
/// the falls in the dictionary's memory.
std::optional<double> count_eviction_passes(const Result& result);

}  // namespace dictstorm
