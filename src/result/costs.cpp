#include <thread>

#include "dictstorm/base/process.h"
#include "dictstorm/result/cache_model.h"
#include "dictstorm/result/statistics.h"

namespace dictstorm {
namespace {

// These are of MySQL 8.4 on the reference machine of docs/performance.md, in seconds.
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

}  // namespace dictstorm
