#pragma once

#include <string>
#include <vector>

#include "dictstorm/result/cache_model.h"

namespace dictstorm {

/// From MySQL 8.4 on two cloud cores.
Costs typical_costs(const Width& width, const Dialect& dialect);

/// By how much table_definition_cache can be lowered, with `cached` entries in use, for a pass of under a second.
std::uint64_t safe_lowering_step(const Costs& costs, double cached);

/// Why costs that were measured elsewhere may not fit. Without a width, only the server is compared.
std::vector<std::string> cost_mismatches(const Costs& costs, const std::optional<Width>& width,
                                         const std::optional<std::string>& server);

}  // namespace dictstorm
