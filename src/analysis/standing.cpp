#include "dictstorm/analysis/standing.h"

#include <algorithm>

#include "dictstorm/base/units.h"

namespace dictstorm {

std::optional<double> cache_fill(const Result& result) {
  const auto cache = number_in(result.server.variables, "table_definition_cache");
  if (!cache || !result.inventory || !result.inventory->evictable_on_server) return std::nullopt;
  return as_real(*result.inventory->evictable_on_server) / *cache;
}

Standing standing_of(const Result& result) {
  const auto outages = std::ranges::count(result.stalls, Cause::server_down, &Stall::cause);
  if (std::ranges::count_if(result.stalls, &Stall::is_the_servers) > outages) return Standing::stalling;
  const auto fill = cache_fill(result);
  if (fill > kNearlyFull) return Standing::near;
  return outages == 0 && fill && result.inventory && result.inventory->complete && result.complete ? Standing::safe
                                                                                                   : Standing::unknown;
}

std::optional<double> count_eviction_passes(const Result& result) {
  std::optional<double> passes;
  std::optional<double> before;
  for (const Reading& reading : result.readings) {
    if (reading.probe != "metrics") continue;
    double evicted = 0;
    for (const auto& [name, value] : reading.values) evicted += name.starts_with("innodb_dict_lru_count") ? value : 0;
    passes = passes.value_or(0) + static_cast<double>(evicted > std::exchange(before, evicted).value_or(evicted));
  }
  if (passes) return passes;
  // A long pass lowers the memory in several samples running.
  bool falling = false;
  for (const Sample& sample : result.samples) {
    if (!sample.dictionary_bytes) continue;
    const double bytes = as_real(*sample.dictionary_bytes);
    const bool fell = bytes < 0.99 * std::exchange(before, bytes).value_or(bytes);
    passes = passes.value_or(0) + static_cast<double>(fell && !falling);
    falling = fell || (falling && sample.eviction == true);
  }
  return passes;
}

}  // namespace dictstorm
