#include "dictstorm/result/findings.h"

#include "dictstorm/base/units.h"
#include "dictstorm/result/cache_model.h"
#include "dictstorm/result/metrics.h"
#include "dictstorm/result/statistics.h"

namespace dictstorm {
namespace {

void add_cure(Result& result, std::uint64_t evictable, std::optional<std::uint64_t> never_evicted) {
  Cure& cure = result.estimates.cure.emplace(cure_for(evictable, never_evicted.value_or(0),
                                                      cache_settings_in(result.server.variables), costs_of(result),
                                                      dialect_of(result)));
  cure.host_available_bytes = host_available_bytes(result);
}

/// The peak of mysqld's memory, and the latest figures of the early warning.
void note_measures(Result& result) {
  Numbers latest;
  for (const Reading& reading : result.observed.readings) {
    if (reading.probe == "cache") latest = reading.values;
    const auto bytes = lookup(reading.values, "mysqld_memory_bytes");
    if (bytes && work_of(result).is_about_stalls())
      result.measures["peak_memory_bytes"] = std::max(result.measures["peak_memory_bytes"], *bytes);
  }
  result.measures.merge(latest);
}

/// The eviction passes that freed something, by the server's counter if that was on. Otherwise it is an estimate, from
/// the falls in the dictionary's memory.
std::optional<double> count_eviction_passes(const Result& result) {
  std::optional<double> passes;
  std::optional<double> before;
  for (const Reading& reading : result.observed.readings) {
    if (reading.probe != "metrics") continue;
    double evicted = 0;
    for (const auto& [name, value] : reading.values) evicted += name.starts_with("innodb_dict_lru_count") ? value : 0;
    passes = passes.value_or(0) + static_cast<double>(evicted > std::exchange(before, evicted).value_or(evicted));
  }
  if (passes) return passes;
  // A long pass lowers the memory in several samples running.
  bool falling = false;
  for (const Sample& sample : result.observed.samples) {
    if (!sample.dictionary_bytes) continue;
    const double bytes = as_real(*sample.dictionary_bytes);
    const bool fell = bytes < 0.99 * std::exchange(before, bytes).value_or(bytes);
    passes = passes.value_or(0) + static_cast<double>(fell && !falling);
    falling = fell || (falling && sample.eviction == true);
  }
  return passes;
}

}  // namespace

std::optional<double> cache_fill(const Result& result) {
  const auto cache = number_in(result.server.variables, "table_definition_cache");
  if (!cache || !result.inspection.inventory || !result.inspection.inventory->evictable_on_server) return std::nullopt;
  return as_real(*result.inspection.inventory->evictable_on_server) / *cache;
}

ServerStatus server_status_of(const Result& result) {
  const auto outages = std::ranges::count(result.stalls, Cause::server_down, &Stall::cause);
  if (std::ranges::count_if(result.stalls, &Stall::is_the_servers) > outages) return ServerStatus::stalling;
  const auto fill = cache_fill(result);
  if (fill > kNearlyFull) return ServerStatus::near;
  return outages == 0 && fill && result.inspection.inventory && result.inspection.inventory->complete && result.complete
             ? ServerStatus::safe
             : ServerStatus::unknown;
}

std::vector<Slowdown> find_slowdowns(const std::vector<Interval>& intervals) {
  constexpr double kCollapse = 0.25;
  constexpr double kLeastUsualRate = 20;  // below this, a second with few operations can be chance
  std::vector<double> rates;
  for (const Interval& interval : intervals) {
    if (interval.stalled_s == 0 && !interval.paused) rates.push_back(interval.per_second());
  }
  // The upper quartile, so that a collapse lasting most of the run does not become the norm.
  const double usual = quantile(rates, 0.75).value_or(0);
  std::vector<Slowdown> slowdowns;
  bool continues = false;
  for (const Interval& interval : intervals) {
    const bool slow = usual >= kLeastUsualRate && interval.operations > 0 && interval.seconds >= 0.5 &&
                      interval.stalled_s == 0 && !interval.paused && interval.per_second() < usual * kCollapse;
    if (slow && !continues) slowdowns.push_back({.start_s = interval.start_s, .usual_per_second = usual});
    continues = slow;
    if (!slow) continue;
    Slowdown& slowdown = slowdowns.back();
    const double operations = slowdown.per_second * slowdown.duration_s + as_real(interval.operations);
    slowdown.duration_s += interval.seconds;
    slowdown.per_second = operations / slowdown.duration_s;
  }
  return slowdowns;
}

std::optional<double> find_period(const std::vector<Stall>& stalls) {
  std::map<Cause, double> time;
  for (const Stall& stall : stalls) {
    if (stall.is_the_servers()) time[stall.cause] += stall.duration_s;
  }
  if (time.empty()) return std::nullopt;
  const Cause cause = largest_in(time)->first;
  std::vector<double> spacings;
  const Stall* previous = nullptr;
  for (const Stall& stall : stalls) {
    if (stall.cause != cause) continue;
    if (previous != nullptr) spacings.push_back(stall.start_s - previous->start_s);
    previous = &stall;
  }
  // Two stalls show a period only where one is expected.
  if (spacings.size() < (cause == Cause::dictionary_eviction ? 1U : 2U)) return std::nullopt;
  const double median = quantile(spacings, 0.5).value_or(0);
  const std::size_t irregular =
      std::erase_if(spacings, [&](double spacing) { return std::abs(spacing - median) > 0.1 * median; });
  return spacings.size() > 2 * irregular ? std::optional(estimate_mean(spacings).mean) : std::nullopt;
}

Costs costs_of(const Result& result) { return result.estimates.costs.value_or(typical_costs({}, dialect_of(result))); }

std::optional<Error> failure_of(const Result& result) {
  if (!result.complete) return interrupted();
  if (result.tuning && !result.tuning->chosen().passed) return Error(ExitCode::gate_failed, "no candidate passed");
  if (!work_of(result).replayed) return std::nullopt;
  if (ended_in_stall(result, Cause::server_down)) {
    return environment_error("the server went down {:.1f} s into the run, and had not come back by its end",
                             result.stalls.back().start_s);
  }
  if (nothing_succeeded(result) && !result.load.errors.empty()) {
    return environment_error("every operation failed: {}", describe(result.load.errors.front()));
  }
  // With gates, those fail instead.
  if (nothing_was_answered(result) && std::ranges::none_of(result.gates, &GateOutcome::failed))
    return environment_error("no operation was answered in {}", format_seconds(result.totals.seconds));
  return std::nullopt;
}

void add_findings(Result& result) {
  result.stall_period_s = find_period(result.stalls);
  // A log has quiet times of its own.
  if (work_of(result).replayed && !result.load.log) result.load.slowdowns = find_slowdowns(result.intervals);
  // Any table of the dataset can be picked in the end, so a cache that holds only those seen so far just delays the
  // stalls.
  if (result.dataset && !work_of(result).removes_tables && metric_value(result, "eviction_stalls") > 0.0)
    add_cure(result, result.dataset->evictable_on_server.value_or(result.dataset->tables),
             result.dataset->never_evicted);
  if (const auto& inventory = result.inspection.inventory) {
    result.inspection.server_status = server_status_of(result);
    if (cache_fill(result) > 1.0 || inventory->complete) result.inspection.over_cache = cache_fill(result) > 1.0;
    if (cache_fill(result) > kNearlyFull)
      add_cure(result, inventory->evictable_on_server.value_or(0), inventory->never_evicted);
    if (const auto passes = count_eviction_passes(result)) result.measures["eviction_passes"] = *passes;
    if (const auto opens = metric_value(result, "cold_opens_per_second"))
      result.measures["cold_opens_per_second"] = *opens;
  }

  note_measures(result);
  result.warnings = find_warnings(result);
}

std::optional<double> host_available_bytes(const Result& result) {
  std::optional<double> bytes;
  for (const Reading& reading : result.observed.readings) {
    if (const auto available = lookup(reading.values, "host_available_bytes")) bytes = available;
  }
  return bytes;
}

}  // namespace dictstorm
