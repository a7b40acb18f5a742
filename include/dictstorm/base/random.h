#pragma once

#include <cstdint>

namespace dictstorm {

__extension__ using Uint128 = unsigned __int128;

/// SplitMix64, started from a seed and an operation's number. Each operation gets its own sequence, so a seed gives
/// the same operations however they are shared among threads and hosts.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t operation) : state_(mix(mix(seed) + operation)) {}

  std::uint64_t next() { return mix(state_ += 0x9e3779b97f4a7c15); }

  /// In [0, 1).
  double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  std::uint64_t below(std::uint64_t limit) { return static_cast<std::uint64_t>((Uint128{next()} * limit) >> 64); }

 private:
  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

}  // namespace dictstorm
