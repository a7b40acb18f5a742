#pragma once

#include "dictstorm/commands/context.h"
#include "dictstorm/result/costs.h"

namespace dictstorm {

/// Measures what this server pays for a dataset's tables, by filling its dictionary cache to several sizes and timing
/// the pass that empties it. It changes table_definition_cache and table_open_cache, and restores them. The server has
/// to be otherwise idle. Memory is measured only if it is `just_started`, since a process reuses what it has freed.
///
/// What could not be measured is typical, and marked so.
Costs measure_costs(const Context& context, const Shape& shape, bool just_started);

/// mysqld's memory without its buffer pool, which also grows as tables are opened.
std::optional<double> memory_beside_the_pool(ServerSession& session);

/// Returns once an idle server has had time to trim its cache, so that the pass does not fall into the next
/// measurement.
void wait_for_idle_pass(const Context& context);

}  // namespace dictstorm
