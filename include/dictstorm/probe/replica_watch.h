#pragma once

#include <mutex>
#include <thread>

#include "dictstorm/base/stop.h"
#include "dictstorm/probe/probe_link.h"

namespace dictstorm {

/// Throws unless the server can be reached, is a replica, and lets this account see its lag.
void require_replica(const Target& replica, const std::stop_token& stop);

/// Reads a replica's lag on a thread and a connection of its own.
class ReplicaWatch {
 public:
  ReplicaWatch(Target replica, const std::stop_token& stop);
  ReplicaWatch(const ReplicaWatch&) = delete;
  ReplicaWatch& operator=(const ReplicaWatch&) = delete;
  ~ReplicaWatch() { stop_.request(); }

  /// Unknown if replication has stopped, or if the replica has not answered lately. For any thread; it never waits.
  std::optional<double> lag_s() const;

 private:
  void read();

  Target replica_;
  ChildStop stop_;
  Watchdog watchdog_;
  ProbeLink link_;
  std::string why_unknown_;
  mutable std::mutex mutex_;
  std::optional<double> lag_s_;
  TimePoint read_at_;
  std::jthread thread_;
};

}  // namespace dictstorm
