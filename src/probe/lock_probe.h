#pragma once

#include "dictstorm/db/connection.h"
#include "dictstorm/result/result.h"

namespace dictstorm {

/// The threads that the process list shows waiting for a metadata lock.
struct LockWaiters {
  double count = 0;
  double longest_s = 0;
};

/// The reading of the probe `locks`. It asks the server what they wait for, and for whom, only if there are any.
/// Its keys are in result/lock_reading.h.
Numbers read_locks(Connection& connection, const LockWaiters& waiters);

}  // namespace dictstorm
