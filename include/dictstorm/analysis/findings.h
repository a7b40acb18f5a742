#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dictstorm/base/error.h"
#include "dictstorm/db/dialect.h"
#include "dictstorm/result/result.h"

namespace dictstorm {

/// A busy InnoDB trims its dictionary cache this often.
inline constexpr double kEvictionPeriod = 47;
inline constexpr std::uint64_t kLargestDefinitionCache = 524'288;
/// Room in the cache for the server's own tables.
inline constexpr std::uint64_t kServersOwnEntries = 1000;
inline constexpr double kMemoryPerCachedTable = 25'000;

/// A run this long sees two eviction passes, the second of them over a full cache.
constexpr double sufficient_run_s(const Dialect& dialect) { return 2 * dialect.eviction_period_s() + 6; }

std::vector<Slowdown> find_slowdowns(const std::vector<Interval>& intervals);

/// The spacing of the stalls of the cause that took the most time, if they recur evenly.
std::optional<double> find_period(const std::vector<Stall>& stalls);

/// The table_definition_cache that holds `working_set` tables beside the server's own.
Cure cure_for(std::uint64_t working_set, const Dialect& dialect);
inline Cure cure_for(std::uint64_t working_set) { return cure_for(working_set, {}); }

/// Why a result cannot pass, whatever its gates say: it is incomplete, its server stayed down, or nothing succeeded.
std::optional<Error> failure_of(const Result& result);

/// Adds slowdowns, the period, the cure and warnings to a measured result.
void add_findings(Result& result);

}  // namespace dictstorm
