#include "dictstorm/base/scheduling.h"

#include <sched.h>
#include <fstream>

namespace dictstorm {

std::optional<CoreTurns> core_turns(const fs::path& thread) {
  std::uint64_t ran_ns = 0;
  std::uint64_t waited_ns = 0;
  std::uint64_t turns = 0;
  if (std::ifstream file(thread / "schedstat"); !(file >> ran_ns >> waited_ns >> turns) || turns == 0)
    return std::nullopt;
  return CoreTurns{static_cast<double>(waited_ns) / 1e9, turns};
}

bool schedule_as_batch_work() {
  const sched_param no_priority{};
  return sched_getscheduler(0) == SCHED_OTHER && sched_setscheduler(0, SCHED_BATCH, &no_priority) == 0;
}

}  // namespace dictstorm
