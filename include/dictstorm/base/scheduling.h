#pragma once

#include <cstdint>
#include <optional>

#include "dictstorm/base/file.h"

namespace dictstorm {

/// What the kernel's scheduler has done with a thread so far.
struct CoreTurns {
  double waited_s = 0;  ///< Ready to run, with no core free.
  std::uint64_t turns = 0;
};

/// For a thread's folder in /proc. Unknown where the kernel keeps no such figures.
std::optional<CoreTurns> core_turns(const fs::path& thread = "/proc/thread-self");

/// From now on the calling thread, when woken, waits for its turn instead of pushing another off a core. Returns false
/// where the thread was given a policy from outside, as by `chrt`, or the kernel refuses.
bool schedule_as_batch_work();

}  // namespace dictstorm
