#pragma once

#include <optional>
#include <span>
#include <vector>

namespace dictstorm {

/// The value at the nearest rank; empty for no values.
std::optional<double> quantile(std::vector<double> values, double share);

/// A mean, the variance of that mean, and the degrees of freedom behind the variance.
struct Estimate {
  double mean = 0;
  double variance = 0;
  double freedom = 0;
};

/// For independent values. One value has no degrees of freedom.
Estimate estimate_mean(std::span<const double> values);

/// For a series whose neighbours resemble each other. Its autocorrelation says how many independent values it is worth.
Estimate estimate_series_mean(std::span<const double> series);

struct Range {
  double low = 0;
  double high = 0;
};

/// Welch's 95% interval for `right.mean - left.mean`; empty if either side has no degrees of freedom.
std::optional<Range> difference_interval(const Estimate& left, const Estimate& right);

/// y = factor * x^exponent
struct PowerLaw {
  double factor = 0;
  double exponent = 0;

  double operator()(double x) const;
};

/// Least squares on logarithms. Needs two different x, and every value above 0.
std::optional<PowerLaw> fit_power_law(std::span<const double> x, std::span<const double> y);

/// y = linear * x + square * x^2: a fixed cost for each item, and a cost for each pair.
struct Quadratic {
  double linear = 0;
  double square = 0;

  double operator()(double x) const { return (linear + square * x) * x; }
};

/// Least squares on y / x. If one cost would be below 0, the other is fitted alone, with every point weighing the same.
/// Needs what `fit_power_law` does.
std::optional<Quadratic> fit_quadratic(std::span<const double> x, std::span<const double> y);

}  // namespace dictstorm
