#pragma once

#include "dictstorm/base/threads.h"
#include "dictstorm/load/scheduler.h"
#include "dictstorm/load/touched_tables.h"
#include "dictstorm/mysql/reconnecting.h"

namespace dictstorm {

struct LoopPlan {
  const Workload& workload;
  Schedule schedule;
  Target target;
  ReconnectingConnection::Prepare prepare;
  std::function<void(const Error&)> on_failed_reconnect;  ///< Called on helper threads.
  std::size_t most_prepared = 0;  ///< Statements, on each connection. With 0, everything is sent as text.
  bool connects_per_request = false;
};

/// What one loop has counted by its end, beside what its recorder got.
struct LoopTotals {
  std::uint64_t backlog = 0;
  std::uint64_t unfinished = 0;
  double busy_share = 0;
  std::vector<Tally> statements;  ///< For each script, with a part for each statement.
  Histogram connects;
  std::uint64_t prepares = 0;
  std::optional<CoreTurns> core_turns;
};

/// Drives many connections from the calling thread until the schedule's end and the replies still due. The connections
/// and `stop` must share one stop source, which cuts the wait for those replies short.
LoopTotals run_event_loop(const LoopPlan& plan, std::vector<Connection> connections, Recorder& recorder,
                          TouchedTables& touched, const std::stop_token& stop);

}  // namespace dictstorm
