#include "dictstorm/result/cache_model.h"

namespace dictstorm {

Costs typical_costs(const Width& width, const Dialect& dialect) {
  // Every table is on one of the lists that freeing a table searches, and one with AUTO_INCREMENT is on two more.
  constexpr double kScanOfOneList = 1.1e-9 / 3;
  const double lists = 1 + 2 * width.auto_increment_share * width.auto_increment_share;
  const double bytes_per_entry = 18'500 + 550 * width.columns + 2150 * width.indexes;
  return {.evict_s = 10e-6 + 2.2e-6 * width.indexes,
          .scan_s = dialect.has_quadratic_eviction() ? kScanOfOneList * lists : 0,
          .bytes_per_entry = bytes_per_entry,
          .bytes_per_handle = 10'000 + 800 * width.columns,
          .basis = Basis::typical,
          .memory_basis = Basis::typical,
          .tables = describe(width),
          .bytes_per_definition = bytes_per_entry / 2};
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
