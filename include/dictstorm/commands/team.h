#pragma once

#include "dictstorm/base/threads.h"

namespace dictstorm {

/// The processes that share one command: this one alone, or the ranks of an MPI job.
class Team : NotCopied {
 public:
  virtual ~Team() = default;

  virtual std::size_t rank() const { return 0; }
  virtual std::size_t size() const { return 1; }

  /// Waits for every member, and returns what each gave, by rank.
  virtual std::vector<std::string> exchange(const std::string& mine) { return {mine}; }

  bool leads() const { return rank() == 0; }
  std::string from_leader(const std::string& mine) { return exchange(leads() ? mine : "").front(); }

  std::uint64_t from_leader(std::uint64_t mine) { return std::stoull(from_leader(std::to_string(mine))); }

  HostShare share() {
    return {rank(), size(), [this](std::uint64_t lowest) {
              for (const std::string& theirs : exchange(std::to_string(lowest)))
                lowest = std::min<std::uint64_t>(lowest, std::stoull(theirs));
              return lowest;
            }};
  }
};

inline Team& one_host() {
  static Team team;
  return team;
}

}  // namespace dictstorm
