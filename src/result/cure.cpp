#include "dictstorm/base/units.h"
#include "dictstorm/result/cache_model.h"
#include "dictstorm/result/statistics.h"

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

Cure cure_for(const Scenario& scenario) {
  const auto in_all = [&](double each) { return std::llround(as_real(scenario.schemas) * each); };
  return cure_for(in_all(scenario.tenant.evictable_entries + scenario.tenant.hidden_entries) + scenario.other_entries,
                  in_all(scenario.tenant.never_evicted), scenario.cache, scenario.costs, scenario.dialect);
}

Growth growth_to(const Scenario& scenario, std::size_t steps) {
  Growth growth;
  const double entries = scenario.tenant.evictable_entries + scenario.tenant.hidden_entries;
  if (entries > 0)
    growth.schemas_at_largest_cache =
        static_cast<std::uint64_t>(std::max(as_real(scenario.dialect.largest_definition_cache() - kServersOwnEntries) -
                                                as_real(scenario.other_entries),
                                            0.0) /
                                   entries);
  // Even steps on a logarithmic scale, from where the tables still fit the cache.
  const double last = as_real(scenario.schemas);
  const double first = std::clamp(std::floor(as_real(scenario.cache.definitions) / std::max(entries, 1e-9)), 1.0,
                                  std::max(last / 10, 1.0));
  Scenario sized = scenario;
  for (std::size_t step = 0; step < steps; ++step) {
    sized.schemas = std::llround(first * std::pow(last / first, as_real(step) / as_real(steps - 1)));
    if (!growth.today.empty() && growth.today.back().schemas == sized.schemas) continue;
    sized.cache = scenario.cache;
    growth.today.push_back(outlook_of(sized));
    const Cure cure = cure_for(sized);
    // Past the largest cache there is no cure, and a large cache that is still too small can be worse than a small one.
    sized.cache.definitions = cure.table_definition_cache.value_or(scenario.cache.definitions);
    Outlook& cured = growth.cured.emplace_back(outlook_of(sized));
    if (cure.table_definition_cache) cured.memory_bytes = cure.estimated_memory_bytes;
  }
  return growth;
}

}  // namespace dictstorm
