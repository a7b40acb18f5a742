#pragma once

#include <string>
#include <vector>

#include "dictstorm/result/cache_model.h"

namespace dictstorm {

/// The mean table of a schema. The default is sysbench's.
struct Width {
  double columns = 4;
  double indexes = 2;
  double auto_increment_share = 1;
};

Width width_of(const Shape& shape);

/// `tables of 4 columns and 2 indexes, 100% with AUTO_INCREMENT`
std::string describe(const Width& width);

/// A blueprint does not say which tables its foreign keys join, so this reads that from its statements.
Tenant tenant_of(const Shape& shape);

/// From MySQL 8.4 on two cloud cores.
Costs typical_costs(const Width& width, const Dialect& dialect);

/// By how much table_definition_cache can be lowered, with `cached` entries in use, for a pass of under a second.
std::uint64_t safe_lowering_step(const Costs& costs, double cached);

/// Why costs that were measured elsewhere may not fit. Without a width, only the server is compared.
std::vector<std::string> cost_mismatches(const Costs& costs, const std::optional<Width>& width,
                                         const std::optional<std::string>& server);

}  // namespace dictstorm
