#pragma once

#include <cstdint>
#include <functional>

namespace dictstorm {

/// Which part of a command's work this process does, when several hosts share it. By default it is all of it.
struct HostShare {
  std::size_t index = 0;
  std::size_t hosts = 1;
  /// Waits until every host has called it, and returns the lowest of their numbers.
  std::function<std::uint64_t(std::uint64_t)> lowest_of_all = [](std::uint64_t own) { return own; };

  bool is_first() const { return index == 0; }
  /// This host's part of `total` things that are dealt out in turn.
  std::uint64_t part_of(std::uint64_t total) const { return (total + hosts - 1 - index) / hosts; }
};

}  // namespace dictstorm
