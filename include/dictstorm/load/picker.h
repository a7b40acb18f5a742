#pragma once

#include "dictstorm/base/random.h"
#include "dictstorm/schema/access_pattern.h"

namespace dictstorm {

/// Picks one of `count` items, in constant time and memory.
class Picker {
 public:
  Picker(const AccessPattern& pattern, std::uint64_t count);

  std::uint64_t pick(std::uint64_t operation, Random& random) const;

  /// The item of a popularity rank: a seeded bijection, or the hot tables would all share one tablespace.
  std::uint64_t scatter(std::uint64_t rank) const {
    return static_cast<std::uint64_t>((Uint128{rank} * stride_ + offset_) % count_);
  }

 private:
  std::uint64_t zipfian_rank(Random& random) const;
  double area_to(double x) const;
  double area_inverse(double area) const;

  AccessPattern pattern_;
  std::uint64_t count_;
  std::uint64_t stride_ = 1;
  std::uint64_t offset_ = 0;
  double pareto_power_;
  double lowest_area_;
  double highest_area_;
};

}  // namespace dictstorm
