#include "dictstorm/result/cache_model.h"

#include <cmath>
#include <deque>
#include <valarray>

#include "dictstorm/base/units.h"

namespace dictstorm {
namespace {

/// A number for each class of equally popular tables.
using ByClass = std::valarray<double>;

struct Popularity {
  ByClass tables;
  ByClass picks;  ///< The share of all picks that one table of the class gets.
};

/// The weight of the ranks from `from` up to `to`, which count from 0.
double weight_of_ranks(const AccessPattern& pattern, double from, double to, double count) {
  if (pattern.distribution == Distribution::pareto) {
    const double root = std::log1p(-pattern.pareto_h) / std::log(pattern.pareto_h);
    return std::pow(to / count, root) - std::pow(from / count, root);
  }
  return (to - from) *
         (pattern.distribution == Distribution::zipfian ? std::pow((from + to + 1) / 2, -pattern.zipf_exponent) : 1);
}

Popularity popularity_of(const Scenario& scenario) {
  constexpr double kClassGrowth = 1.2;
  const AccessPattern& pattern = scenario.traffic.pattern;
  const double tables_a_rank = scenario.traffic.skew == Skew::tenants ? scenario.tenant.tables : 1;
  const double ranks = std::max(std::round(as_real(scenario.schemas) * scenario.tenant.tables / tables_a_rank), 1.0);
  const bool is_even =
      pattern.distribution == Distribution::uniform || pattern.distribution == Distribution::sequential;
  std::vector<double> tables;
  std::vector<double> weights;
  for (double from = 0; from < ranks;) {
    const double to = is_even ? ranks : std::min(std::max(from + 1, std::floor(from * kClassGrowth)), ranks);
    tables.push_back((to - from) * tables_a_rank);
    weights.push_back(weight_of_ranks(pattern, from, to, ranks));
    from = to;
  }
  const ByClass counts(tables.data(), tables.size());
  const ByClass shares(weights.data(), weights.size());
  return {counts * (scenario.tenant.evictable_tables / scenario.tenant.tables), shares / shares.sum() / counts};
}

/// The time at which a count that grows with time reaches `wanted`.
double time_to_reach(double wanted, const auto& count_at) {
  double low = 1e-9;
  double high = 1e15;
  for (int halving = 0; halving < 50; ++halving) {
    const double middle = std::sqrt(low * high);
    (count_at(middle) < wanted ? low : high) = middle;
  }
  return high;
}

/// The cache as a queue of groups of tables that were opened together, each with an expected number of tables from each
/// class. It is first in, first out: using a table does not move it.
class ExpectedCache {
 public:
  explicit ExpectedCache(const Scenario& scenario)
      : popularity_(popularity_of(scenario)),
        rates_(popularity_.picks * scenario.traffic.rate),
        in_turn_(scenario.traffic.pattern.distribution == Distribution::sequential),
        limit_(as_real(scenario.cache.definitions) * scenario.tenant.evictable_tables /
               scenario.tenant.evictable_entries),
        cached_(0.0, rates_.size()) {
    find_pinned(scenario);
    // Start from a full cache in its steady state, because filling it can take days at a low rate.
    const auto steady = [&](double life_s) {
      return ByClass(popularity_.tables * (pinned_ + (1.0 - pinned_) * rates_ * life_s / (1.0 + rates_ * life_s)));
    };
    add_cohort(steady(time_to_reach(limit_, [&](double life_s) { return steady(life_s).sum(); })));
  }

  double tables() const { return cached_.sum(); }

  void serve(double seconds) {
    // Slices keep the order within a period, in which the hot tables come back first.
    constexpr int kSlices = 6;
    const ByClass expected_picks = rates_ * (seconds / kSlices);
    for (int slice = 0; slice < kSlices; ++slice) {
      ByClass opened = popularity_.tables - cached_;
      if (in_turn_) {
        opened[0] = std::min(opened[0], popularity_.tables[0] * expected_picks[0]);
      } else {
        opened *= 1.0 - std::exp(-expected_picks);
      }
      add_cohort(opened);
    }
  }

  /// A busy server looks at the older half, skips what is pinned, and stops at the limit. Returns the tables freed.
  double evict() {
    const double before = tables();
    double to_look_at = before / 2;
    ByClass skipped(0.0, rates_.size());
    while (!cohorts_.empty() && to_look_at > 1e-9 && tables() > limit_ + 1e-9) {
      ByClass& oldest = cohorts_.front();
      const ByClass unpinned = oldest * (1.0 - pinned_);
      const double share = std::min(
          {1.0, to_look_at / std::max(oldest.sum(), 1e-12), (tables() - limit_) / std::max(unpinned.sum(), 1e-12)});
      to_look_at -= share * oldest.sum();
      skipped += oldest * pinned_ * share;
      cached_ -= unpinned * share;
      oldest *= 1 - share;
      if (share < 1) break;
      cohorts_.pop_front();
    }
    cohorts_.push_front(skipped);
    return before - tables();
  }

 private:
  void add_cohort(const ByClass& cohort) {
    cohorts_.push_back(cohort);
    cached_ += cohort;
  }

  /// A table is pinned while table_open_cache has a handle on it. Each connection uses one of that cache's instances,
  /// and each of those keeps the tables that it used last.
  void find_pinned(const Scenario& scenario) {
    const double instances = as_real(std::min(scenario.traffic.connections, scenario.cache.handle_instances));
    const double evictable_share = scenario.tenant.evictable_tables / scenario.tenant.tables;
    const double room = as_real(scenario.cache.handles) / as_real(scenario.cache.handle_instances) * evictable_share;
    const auto in_one_instance = [&](double age_s) {
      return (popularity_.tables * (1.0 - std::exp(rates_ * (-age_s / instances)))).sum();
    };
    const double age_s = time_to_reach(room, in_one_instance);
    pinned_ = 1.0 - std::exp(rates_ * -age_s);
  }

  Popularity popularity_;
  ByClass rates_;
  bool in_turn_;
  double limit_;  ///< In tables.
  ByClass cached_;
  ByClass pinned_;

  std::deque<ByClass> cohorts_;
};

/// Runs the cache until its passes have settled, and fills in their means.
void settle(const Scenario& scenario, double never_evicted, Outlook& outlook) {
  constexpr int kPasses = 60;
  constexpr int kSettledPasses = 20;
  // The main thread sleeps for a second between its rounds, which puts a pass half a second late on average.
  const double spacing_s = scenario.dialect.eviction_period_s() + (scenario.dialect.has_quadratic_eviction() ? 0.5 : 0);
  const double entries_a_table = scenario.tenant.evictable_entries / scenario.tenant.evictable_tables;
  ExpectedCache cache(scenario);
  double stall_s = 0;
  for (int pass = 0; pass < kPasses; ++pass) {
    const double period_s = spacing_s * (1 + std::floor(stall_s / spacing_s));
    cache.serve(scenario.traffic.closed_loop ? period_s - stall_s : period_s);
    const double cached = cache.tables() * entries_a_table;
    const double evicted = cache.evict() * entries_a_table;
    stall_s = idle_pass_s(scenario.costs, cached + never_evicted, evicted);
    if (pass < kPasses - kSettledPasses) continue;
    outlook.stall_s += stall_s / kSettledPasses;
    outlook.period_s += period_s / kSettledPasses;
    outlook.cached += cached / kSettledPasses;
    outlook.evicted += evicted / kSettledPasses;
  }
}

}  // namespace

CacheSettings cache_settings_in(const Texts& variables) {
  CacheSettings cache;
  for (const auto& [name, setting] : {std::pair{"table_definition_cache", &cache.definitions},
                                      {"table_open_cache", &cache.handles},
                                      {"table_open_cache_instances", &cache.handle_instances}})
    *setting = static_cast<std::uint64_t>(std::max(number_in(variables, name).value_or(as_real(*setting)), 1.0));
  return cache;
}

double open_handles(const CacheSettings& cache, double tables, std::uint64_t connections) {
  return as_real(std::min(connections, cache.handle_instances)) *
         std::min(tables, as_real(cache.handles) / as_real(cache.handle_instances));
}

double idle_pass_s(const Costs& costs, double cached, double evicted) {
  return evicted * (costs.evict_s + costs.scan_s * (cached - evicted / 2));
}

double busy_pass_s(const Costs& costs, double cached, double cache) {
  return idle_pass_s(costs, cached, std::clamp(cached - cache, 0.0, cached / 2));
}

std::pair<double, double> with_range(double stall_s, Basis basis) {
  // Single passes differ by a fifth among themselves. Typical costs are a fast machine's, and a slow one with a large
  // cache has paid five times as much.
  return basis == Basis::measured ? std::pair(stall_s / 1.35, stall_s * 1.35) : std::pair(stall_s / 2, stall_s * 5);
}

Outlook outlook_of(const Scenario& scenario) {
  const double schemas = as_real(scenario.schemas);
  const double evictable = schemas * scenario.tenant.evictable_entries;
  const double never_evicted = schemas * scenario.tenant.never_evicted;
  Outlook outlook{.basis = scenario.costs.basis, .schemas = scenario.schemas, .cache = scenario.cache.definitions};
  if (evictable > as_real(scenario.cache.definitions) && scenario.traffic.rate > 0)
    settle(scenario, never_evicted, outlook);
  if (outlook.evicted < 0.5) {
    outlook = {.basis = outlook.basis,
               .schemas = outlook.schemas,
               .cache = outlook.cache,
               .cached = outlook.cached > 0 ? outlook.cached : evictable};
  } else {
    std::tie(outlook.stall_low_s, outlook.stall_high_s) = with_range(outlook.stall_s, outlook.basis);
    outlook.lost_share = std::min(outlook.stall_s / outlook.period_s, 1.0);
  }
  const Costs& costs = scenario.costs;
  const double handles = open_handles(scenario.cache, schemas * scenario.tenant.tables, scenario.traffic.connections);
  const double entries =
      std::max(outlook.cached, std::min(evictable, as_real(scenario.cache.definitions))) + never_evicted;
  const double entries_a_table =
      (scenario.tenant.evictable_entries + scenario.tenant.never_evicted) / scenario.tenant.tables;
  const double definitions =
      std::min(entries, std::max(as_real(scenario.cache.definitions), handles) * std::max(entries_a_table, 1.0));
  outlook.memory_bytes = entries * (costs.bytes_per_entry - costs.bytes_per_definition) +
                         definitions * costs.bytes_per_definition + handles * costs.bytes_per_handle;
  return outlook;
}

}  // namespace dictstorm
