#pragma once

#include "dictstorm/result/result.h"

namespace dictstorm {

/// A cache that is fuller than this leaves too little room for growth and for the server's own tables.
inline constexpr double kNearlyFull = 0.8;

/// The server's evictable cache entries as a share of table_definition_cache. A lower bound if the inventory is.
std::optional<double> cache_fill(const Result& result);

/// Of a result that has an inventory.
ServerStatus server_status_of(const Result& result);

/// The eviction passes that freed something, by the server's counter if that was on. Otherwise it is an estimate, from
/// the falls in the dictionary's memory.
std::optional<double> count_eviction_passes(const Result& result);

/// A run this long sees two eviction passes, the second of them over a full cache.
constexpr double sufficient_run_s(const Dialect& dialect) { return 2 * dialect.eviction_period_s() + 6; }

std::vector<Slowdown> find_slowdowns(const std::vector<Interval>& intervals);

/// The spacing of the stalls of the cause that took the most time, if they recur evenly.
std::optional<double> find_period(const std::vector<Stall>& stalls);

/// Those in the result, or else typical ones.
Costs costs_of(const Result& result);

/// Why a result cannot pass, whatever its gates say: it is incomplete, its server stayed down, or nothing succeeded.
std::optional<Error> failure_of(const Result& result);

/// Adds slowdowns, the period, the cure and warnings to a measured result.
void add_findings(Result& result);

/// The reasons why a result proves less than it seems to, each with its remedy.
std::vector<Warning> find_warnings(const Result& result);

/// The free memory of the database host, at the latest reading.
std::optional<double> host_available_bytes(const Result& result);

}  // namespace dictstorm
