#include "dictstorm/load/picker.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace dictstorm {

Picker::Picker(const AccessPattern& pattern, std::uint64_t count)
    : pattern_(pattern),
      count_(count),
      pareto_power_(std::log(pattern.pareto_h) / std::log1p(-pattern.pareto_h)),
      lowest_area_(area_to(1.5) - 1),
      highest_area_(area_to(static_cast<double>(count) + 0.5)) {
  // Steps of the golden section spread any run of ranks evenly.
  stride_ = static_cast<std::uint64_t>(static_cast<double>(count) / std::numbers::phi);
  while (std::gcd(stride_, count) != 1) ++stride_;
  offset_ = Random(pattern.seed, ~std::uint64_t{0}).below(count);
}

std::uint64_t Picker::pick(std::uint64_t operation, Random& random) const {
  switch (pattern_.distribution) {
    case Distribution::pareto: {
      const double rank = static_cast<double>(count_) * std::pow(random.unit(), pareto_power_);
      return scatter(std::min(static_cast<std::uint64_t>(rank), count_ - 1));
    }
    case Distribution::zipfian:
      return scatter(zipfian_rank(random));
    case Distribution::sequential:
      return operation % count_;
    case Distribution::uniform:
      break;
  }
  return random.below(count_);
}

/// The integral of t^-s from 1 to x.
double Picker::area_to(double x) const {
  const double power = 1 - pattern_.zipf_exponent;
  return power == 0 ? std::log(x) : std::expm1(power * std::log(x)) / power;
}

double Picker::area_inverse(double area) const {
  const double power = 1 - pattern_.zipf_exponent;
  return std::exp(power == 0 ? area : std::log1p(std::max(power * area, -1.0)) / power);
}

/// Rejection-inversion (Hörmann and Derflinger, 1996): exact, with no table of weights.
std::uint64_t Picker::zipfian_rank(Random& random) const {
  while (true) {
    const double area = lowest_area_ + random.unit() * (highest_area_ - lowest_area_);
    const double k = std::clamp(std::round(area_inverse(area)), 1.0, static_cast<double>(count_));
    if (area >= area_to(k + 0.5) - std::pow(k, -pattern_.zipf_exponent)) return static_cast<std::uint64_t>(k) - 1;
  }
}

}  // namespace dictstorm
