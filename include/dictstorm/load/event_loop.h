#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "dictstorm/load/request_tally.h"
#include "dictstorm/load/touched_tables.h"
#include "dictstorm/load/workload.h"
#include "dictstorm/measure/recorder.h"
#include "dictstorm/mysql/connection.h"

namespace dictstorm {

struct LoopPlan {
  const Workload* workload = nullptr;
  std::optional<double> rate;  ///< Of all streams together. Empty for a closed loop.
  std::uint64_t stream = 0;    ///< This loop sends the operations whose number is `stream` modulo `streams`.
  std::uint64_t streams = 1;
  TimePoint start;
  TimePoint origin;  ///< What completes before this is warm-up.
  TimePoint end;
  std::function<Connection(const std::stop_token&)> reconnect;
  std::size_t most_prepared = 0;  ///< Statements, on each connection. With 0, everything is sent as text.

  /// Opens a connection with a default schema, which may be empty. If this is set, each operation gets a connection of
  /// its own, and `at_once` of them can be open.
  std::function<Connection(const std::string& schema, const std::stop_token&)> connect;
  std::size_t at_once = 0;

  RequestTally* requests = nullptr;
};

struct LoopTotals {
  std::uint64_t backlog = 0;
  std::uint64_t unfinished = 0;
  double busy_share = 0;
  Duration blocked{};  ///< Always 0: a loop never waits for the rest of a reply.
};

/// Drives many connections from the calling thread until `plan.end` and the replies still due. The connections and
/// `stop` must share one stop source, which cuts the wait for those replies short.
LoopTotals run_event_loop(const LoopPlan& plan, std::vector<Connection> connections, Recorder& recorder,
                          TouchedTables& touched, const std::stop_token& stop);

}  // namespace dictstorm
