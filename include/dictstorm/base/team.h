#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace dictstorm {

/// The processes that share one command: this one alone, or the ranks of an MPI job.
class Team {
 public:
  Team() = default;
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  virtual ~Team() = default;

  virtual std::size_t rank() const { return 0; }
  virtual std::size_t size() const { return 1; }

  /// Waits for every member, and returns what each gave, by rank.
  virtual std::vector<std::string> exchange(const std::string& mine) { return {mine}; }

  bool leads() const { return rank() == 0; }
  std::string from_leader(const std::string& mine) { return exchange(leads() ? mine : "").front(); }

  /// This member's part of `total` things that are dealt out in turn.
  std::uint64_t share_of(std::uint64_t total) const { return (total + size() - 1 - rank()) / size(); }
};

}  // namespace dictstorm
