#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dictstorm/measure/causes.h"

namespace dictstorm {

/// What a reading of the probe `locks` says of the object and its blockers, in sentences.
std::vector<std::string> describe_locks(const Reading& reading);

/// Finds threads piling up behind a metadata lock. The rest of the server goes on, so the canary is not delayed.
class PileUpFinder {
 public:
  /// Returns a pile-up when this reading ends one. Other probes' readings are ignored.
  std::optional<Stall> add(const Reading& reading);

  /// The pile-up that has not ended, if it has lasted long enough to be one.
  std::optional<Stall> open() const;

  bool suspicious() const { return readings_ > 0; }

 private:
  Span span_;
  double last_clear_s_ = 0;
  int readings_ = 0;
  double longest_wait_s_ = 0;
  Reading worst_;
};

}  // namespace dictstorm
