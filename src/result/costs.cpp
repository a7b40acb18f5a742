#include <thread>

#include "dictstorm/base/process.h"
#include "dictstorm/base/threads.h"
#include "dictstorm/base/units.h"
#include "dictstorm/result/cache_model.h"
#include "dictstorm/result/statistics.h"

namespace dictstorm {
namespace {

// These are of MySQL 8.4 on the EPYC machine of docs/reference/benchmark.md, in seconds.
constexpr double kScanOfOneList = 1.1e-9 / 3;  ///< For each entry on it.
constexpr double kTypicalScanGrowth = 1.1;
constexpr double kOpenOfATable = 400e-6;  ///< These two are CPU time.
constexpr double kOpenOfAColumn = 15e-6;
constexpr double kOwnScan = 0.335e-9;  ///< What `time_own_scan` gives there.
/// Cold opens take DICT_SYS in turn, so more cores than this are assumed to add nothing.
constexpr double kMostCoresThatOpen = 8;

/// The time for each entry to take the first one out of a list of pointers, which is what an eviction pass mostly does.
double time_own_scan(double entries) {
  constexpr double kEntriesARound = 3e6;
  const std::vector<char> objects(static_cast<std::size_t>(entries));
  std::array<std::vector<const char*>, 3> lists;
  for (const char& object : objects) {
    for (auto& list : lists) list.push_back(&object);
  }
  std::vector<double> rounds(1000);
  for (double& round : rounds) {
    const double start_s = thread_cpu_seconds();
    const auto scans = static_cast<std::size_t>(kEntriesARound / entries);
    for (std::size_t scan = 0; scan < scans; ++scan) {
      std::vector<const char*>& list = lists.at(scan % lists.size());
      const char* first = list.front();
      std::erase(list, first);
      list.push_back(first);
    }
    round = (thread_cpu_seconds() - start_s) / (as_real(scans) * entries);
  }
  // A busy neighbour on the core slows this loop by half, and a real pass far less, so the fastest rounds count.
  return quantile(rounds, 0.01).value_or(0);
}

}  // namespace

Costs calibrated_costs(const Width& width, const Dialect& dialect) {
  const double own_scan_s = time_own_scan(kSmallCache);
  Costs costs = scaled(typical_costs(width, dialect), own_scan_s / kOwnScan, CostSource::calibration);
  costs.scan_growth = std::max(time_own_scan(kLargeCache) / own_scan_s, 1.0);
  costs.open_s *= own_scan_s / kOwnScan * kMostCoresThatOpen /
                  std::clamp<double>(std::thread::hardware_concurrency(), 1, kMostCoresThatOpen);
  return costs;
}

double calibrated_creation_rate() {
  constexpr double kRowsForATable = 7700;  // fitted to a bulk sandbox on the EPYC machine
  constexpr std::uint32_t kRowsAnIndex = 1000;
  constexpr std::size_t kCreatingThreads = 4;
  std::atomic<std::uint32_t> rows = 0;
  const TimePoint start = Clock::now();
  // Like a CREATE TABLE, this mostly allocates, copies and compares short texts.
  run_parallel("calibrate", kCreatingThreads, {}, [&](std::size_t, const std::stop_token&) {
    while (Clock::now() < start + 1s) {
      Texts index;
      const std::uint32_t first = rows.fetch_add(kRowsAnIndex);
      for (std::uint32_t row = first; row < first + kRowsAnIndex; ++row)
        index[fmt::format("{} is the key of a row", row * 2'654'435'761U)].assign(row % 200, 'x');
    }
  });
  return rows / kRowsForATable / seconds_since(start);
}

Costs scaled(Costs costs, double factor, CostSource source) {
  costs.evict_s *= factor;
  costs.scan_s *= factor;
  costs.basis = Basis::measured;
  costs.source = source;
  return costs;
}

Costs typical_costs(const Width& width, const Dialect& dialect) {
  // Every table is on one of the lists that freeing a table searches, and one with AUTO_INCREMENT is on two more.

  const double lists = 1 + 2 * width.auto_increment_share * width.auto_increment_share;
  const double bytes_per_entry = 18'500 + 550 * width.columns + 2150 * width.indexes;
  return {.evict_s = 10e-6 + 2.2e-6 * width.indexes,
          .scan_s = dialect.has_quadratic_eviction() ? kScanOfOneList * lists : 0,
          .bytes_per_entry = bytes_per_entry,
          .bytes_per_handle = 10'000 + 800 * width.columns,
          .basis = Basis::typical,
          .memory_basis = Basis::typical,
          .tables = describe(width),
          .bytes_per_definition = bytes_per_entry / 2,
          .scan_growth = kTypicalScanGrowth,
          .open_s = (kOpenOfATable + kOpenOfAColumn * width.columns) / kMostCoresThatOpen,
          .source = CostSource::typical};
}

std::uint64_t safe_lowering_step(const Costs& costs, double cached) {
  // Typical costs are a fast machine's.
  const double planned_s = costs.basis == Basis::measured ? 0.5 : 0.25;
  return static_cast<std::uint64_t>(std::max(planned_s / idle_pass_s(costs, cached, 1), 1.0));
}

std::vector<std::string> cost_mismatches(const Costs& costs, const std::optional<Width>& width,
                                         const std::optional<std::string>& server) {
  const auto series = [](const std::string& version) {
    return std::pair(dialect_of(version).product(), version_number(version) / 100);
  };
  std::vector<std::string> found;
  if (width && !costs.tables.empty() && costs.tables != describe(*width))
    found.push_back(
        fmt::format("The costs were measured on another shape: {}, and these are {}.", costs.tables, describe(*width)));
  if (server && !costs.server.empty() && series(costs.server) != series(*server))
    found.push_back(
        fmt::format("The costs were measured on another server version: {}, and this is {}.", costs.server, *server));
  return found;
}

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

Growth growth_to(const Scenario& scenario, std::uint64_t last_size, bool traffic_grows) {
  constexpr std::size_t kSteps = 12;
  Growth growth;
  const double entries = scenario.tenant.evictable_entries + scenario.tenant.hidden_entries;
  if (entries > 0)
    growth.schemas_at_largest_cache =
        static_cast<std::uint64_t>(std::max(as_real(scenario.dialect.largest_definition_cache() - kServersOwnEntries) -
                                                as_real(scenario.other_entries),
                                            0.0) /
                                   entries);
  // Even steps on a logarithmic scale, from where the tables still fit the cache.
  const double last = as_real(last_size);
  const double first = std::clamp(std::floor(as_real(scenario.cache.definitions) / std::max(entries, 1e-9)), 1.0,
                                  std::max(last / 10, 1.0));
  Scenario sized = scenario;
  for (std::size_t step = 0; step < kSteps; ++step) {
    sized.schemas = std::llround(first * std::pow(last / first, as_real(step) / as_real(kSteps - 1)));
    if (!growth.today.empty() && growth.today.back().schemas == sized.schemas) continue;
    sized.cache = scenario.cache;
    if (traffic_grows) sized.traffic.rate = scenario.traffic.rate * as_real(sized.schemas) / as_real(scenario.schemas);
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
