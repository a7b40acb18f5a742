#pragma once

#include <optional>
#include <vector>

#include "dictstorm/base/stop.h"
#include "dictstorm/base/team.h"
#include "dictstorm/load/event_loop.h"
#include "dictstorm/measure/collector.h"

namespace dictstorm {

enum class Connecting : std::uint8_t { pool, per_request };
constexpr auto names_of(Connecting) { return EnumNames<Connecting, 2>{{"pool", "per-request"}}; }

enum class Scheduling : std::uint8_t { automatic, normal, batch };
constexpr auto names_of(Scheduling) { return EnumNames<Scheduling, 3>{{"auto", "normal", "batch"}}; }

struct ReplaySpec {
  std::size_t connections = 8;  ///< Of the whole team, like the rate.
  std::size_t loops = 0;        ///< On each host; 0 chooses by connections and cores.
  std::optional<double> rate;
  Duration warmup{};
  Duration time = 5min;
  Connecting connecting = Connecting::pool;
  bool prepared = false;
  Scheduling scheduling = Scheduling::automatic;
};

/// How a collector is to read the gaps in this workload.
Load load_of(const Workload& workload, Connecting connecting = Connecting::pool);

/// A pool of connections, and the event loops that replay a workload over it.
class Replay {
 public:
  /// Opens this host's share of the connections.
  Replay(const Target& target, const Workload& workload, const ReplaySpec& spec, Team& team,
         const std::stop_token& stop);

  /// Runs to the end or to a stop request. Only the team's leader gets the whole result.
  Result run(Collector& collector);

 private:
  void prepare(Connection& connection) const;
  Connection connect(const std::string& schema, const std::stop_token& stop) const;
  Connection reconnect(const std::stop_token& stop);

  Target target_;
  const Workload& workload_;
  ReplaySpec spec_;
  Team& team_;
  std::stop_token stop_;
  ChildStop cut_off_;
  std::vector<Connection> connections_;
  std::mutex reconnect_mutex_;
  std::vector<ErrorCount> reconnect_errors_;
  std::size_t most_prepared_ = 0;
};

}  // namespace dictstorm
