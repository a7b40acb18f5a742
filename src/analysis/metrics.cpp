#include "dictstorm/analysis/metrics.h"

#include <algorithm>

#include "dictstorm/analysis/statistics.h"
#include "dictstorm/base/units.h"

namespace dictstorm {

namespace {

using Value = std::optional<double>;

/// A run in which nothing succeeded put no load on the server, so its lack of stalls means nothing.
bool tells_stalls(const Result& result) {
  const bool only_errors = result.command == "run" && result.totals.operations == 0 && result.totals.errors > 0;
  return result.stalls_known && !(only_errors && result.stalls.empty());
}

Value stalled(const Result& result, double (*combine)(double, const Stall&)) {
  if (!tells_stalls(result)) return std::nullopt;
  double value = 0;
  for (const Stall& stall : result.stalls) value = combine(value, stall);
  return value;
}

double longest(double most, const Stall& stall) { return std::max(most, stall.duration_s); }
double summed(double sum, const Stall& stall) { return sum + stall.duration_s; }
double counted(double count, const Stall& /*stall*/) { return count + 1; }

Value stall_total(const Result& result) { return stalled(result, summed); }

Value evicting(const Result& result, double (*combine)(double, const Stall&)) {
  // Without the waits, an unexplained stall may have been one.
  const bool unexplained = std::ranges::count(result.stalls, Cause::unexplained, &Stall::cause) > 0;
  if (!tells_stalls(result) || (unexplained && !can_see_waits(result))) return std::nullopt;
  double value = 0;
  for (const Stall& stall : result.stalls)
    value = stall.cause == Cause::dictionary_eviction ? combine(value, stall) : value;
  return value;
}

template <double Latency::* Member>
Value latency(const Result& result) {
  return result.totals.latency_ms ? Value((*result.totals.latency_ms).*Member / 1000) : std::nullopt;
}

Value ratio(Value part, double whole) { return part && whole > 0 ? Value(*part / whole) : std::nullopt; }

Value if_loaded(const Result& result, double value) { return result.totals.per_second ? Value(value) : std::nullopt; }

Value per_operation(const Result& result, const char* counter) {
  return ratio(lookup(result.server.counters, counter), as_real(result.totals.operations));
}

constexpr Metric kMetrics[] = {
    {"stall_max", Unit::seconds, [](const Result& r) { return stalled(r, longest); }},
    {"stall_total", Unit::seconds, stall_total},
    {"stall_count", Unit::count,
     [](const Result& r) {
       return tells_stalls(r) ? Value(as_real(r.stalls.size() + r.stalls_omitted)) : std::nullopt;
     }},
    {"stalled_share", Unit::share, [](const Result& r) { return ratio(stall_total(r), r.totals.seconds); }},
    {"eviction_stalls", Unit::count, [](const Result& r) { return evicting(r, counted); }},
    {"eviction_total", Unit::seconds, [](const Result& r) { return evicting(r, summed); }},
    {"eviction_max", Unit::seconds, [](const Result& r) { return evicting(r, longest); }},
    {"server_eviction_time", Unit::seconds,
     [](const Result& r) { return ratio(lookup(r.server.counters, "innodb_dict_lru_usec"), 1e6); }},
    {"distinct_tables", Unit::count, [](const Result& r) { return Value(r.totals.distinct_tables); }},
    {"slowdowns", Unit::count, [](const Result& r) { return if_loaded(r, as_real(r.slowdowns.size())); }},
    {"p50", Unit::seconds, latency<&Latency::p50>},
    {"p99", Unit::seconds, latency<&Latency::p99>},
    {"p999", Unit::seconds, latency<&Latency::p999>},
    {"max", Unit::seconds, latency<&Latency::max>},
    {"rate", Unit::count, [](const Result& r) { return r.totals.per_second; }},
    {"operations", Unit::count, [](const Result& r) { return if_loaded(r, as_real(r.totals.operations)); }},
    {"errors", Unit::count, [](const Result& r) { return if_loaded(r, as_real(r.totals.errors)); }},
    {"error_rate", Unit::share,
     [](const Result& r) { return ratio(as_real(r.totals.errors), as_real(r.totals.errors + r.totals.operations)); }},
    {"seconds", Unit::seconds, [](const Result& r) { return Value(r.totals.seconds); }},
    {"table_opens_per_query", Unit::count, [](const Result& r) { return per_operation(r, "Opened_tables"); }},
    {"fsyncs_per_query", Unit::count, [](const Result& r) { return per_operation(r, "Innodb_data_fsyncs"); }},
    {"fsyncs", Unit::count, [](const Result& r) { return lookup(r.server.counters, "Innodb_data_fsyncs"); }},
    {"shutdown", Unit::seconds, [](const Result& r) { return lookup(r.measures, "shutdown_s"); }},
    {"first_query", Unit::seconds, [](const Result& r) { return lookup(r.measures, "first_query_s"); }},
    {"peak_memory", Unit::bytes, [](const Result& r) { return lookup(r.measures, "peak_memory_bytes"); }},
    {"files", Unit::count, [](const Result& r) { return lookup(r.measures, "files"); }},
    {"bytes_per_table", Unit::bytes, [](const Result& r) { return lookup(r.measures, "bytes_per_table"); }},
    {"gzip_ratio", Unit::count, [](const Result& r) { return lookup(r.measures, "estimated_gzip_ratio"); }},
    {"lz4_ratio", Unit::count, [](const Result& r) { return lookup(r.measures, "estimated_lz4_ratio"); }},
    {"zstd_ratio", Unit::count, [](const Result& r) { return lookup(r.measures, "estimated_zstd_ratio"); }},
};

}  // namespace

std::span<const Metric> all_metrics() { return kMetrics; }

const Metric& find_metric(std::string_view name) {
  std::string wanted = replace_all(to_lower(name), "-", "_");
  if (wanted.starts_with("latency_")) wanted.erase(0, std::string_view("latency_").size());
  if (wanted == "stalls") wanted = "stall_count";
  if (wanted == "per_second") wanted = "rate";
  std::vector<std::string_view> names;
  for (const Metric& metric : kMetrics) {
    if (metric.name == wanted) return metric;
    names.push_back(metric.name);
  }
  throw usage_error("'{}' is not one of {}", name, fmt::join(names, ", "));
}

std::vector<double> metric_values(std::span<const Result> results, const Metric& metric) {
  std::vector<double> values;
  for (const Result& result : results) {
    const auto value = metric.value(result);
    if (!value) return {};
    values.push_back(*value);
  }
  return values;
}

std::optional<double> metric_mean(std::span<const Result> results, const Metric& metric) {
  const std::vector<double> values = metric_values(results, metric);
  return values.empty() ? std::nullopt : Value(estimate_mean(values).mean);
}

std::string format_metric(Unit unit, std::optional<double> value) {
  if (unit == Unit::seconds) return format_seconds(value);
  if (unit == Unit::bytes) return format_bytes(value);
  return unit == Unit::share ? format_share(value) : format_number(value);
}

bool ended_in_stall(const Result& result, Cause cause) {
  return !result.stalls.empty() && !result.stalls.back().ended && result.stalls.back().cause == cause;
}

bool can_see_waits(const Result& result) {
  return std::ranges::any_of(result.samples, [](const Sample& sample) { return sample.waits.has_value(); });
}

}  // namespace dictstorm
