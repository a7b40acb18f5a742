#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dictstorm/base/error.h"
#include "dictstorm/db/dialect.h"
#include "dictstorm/result/result.h"

namespace dictstorm {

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

}  // namespace dictstorm
