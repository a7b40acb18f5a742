#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dictstorm/result/result.h"

namespace dictstorm {

enum class Unit : std::uint8_t { seconds, count, share, bytes };

/// A number that gates, comparisons and studies draw from a result.
struct Metric {
  std::string_view name;
  Unit unit;
  std::optional<double> (*value)(const Result&);
};

std::span<const Metric> all_metrics();

/// Throws a usage error that lists the names.
const Metric& find_metric(std::string_view name);

inline std::optional<double> metric_value(const Result& result, std::string_view name) {
  return find_metric(name).value(result);
}

/// Empty if any result's value is unknown.
std::vector<double> metric_values(std::span<const Result> results, const Metric& metric);

/// Unknown if any result's value is.
std::optional<double> metric_mean(std::span<const Result> results, const Metric& metric);

std::string format_metric(Unit unit, std::optional<double> value);

/// Whether the measurement's end cut off a stall with this cause.
bool ended_in_stall(const Result& result, Cause cause);

/// Whether the samples could have shown eviction.
bool can_see_waits(const Result& result);

}  // namespace dictstorm
