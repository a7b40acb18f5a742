#include "dictstorm/probe/replica_watch.h"

#include "dictstorm/base/log.h"
#include "dictstorm/db/replication.h"

namespace dictstorm {

void require_replica(const Target& replica, const std::stop_token& stop) {
  try {
    Connection connection(replica, stop);
    if (!read_replica_lag(connection).is_a_replica)
      throw environment_error("--replica: {} is not a replica: it has no source", replica.address());
  } catch (const SqlError& error) {
    throw environment_error("--replica: {}", error.what());
  }
}

ReplicaWatch::ReplicaWatch(Target replica, const std::stop_token& stop)
    : replica_(std::move(replica)),
      stop_(stop),
      watchdog_(replica_, 1s, stop_.token()),
      link_(replica_, watchdog_, stop_.token()) {
  read();
  thread_ = named_thread("replica", [this](const std::stop_token&) {
    while (sleep_for(250ms, stop_.token())) read();
  });
}

void ReplicaWatch::read() {
  ReplicaLag lag;
  try {
    link_.ask([&](Connection& connection) { lag = read_replica_lag(connection); });
  } catch (const Error& error) {
    if (stop_.token().stop_requested()) return;
    lag.why_unknown = split(error.what(), '\n').front();
  }
  if (std::exchange(why_unknown_, lag.why_unknown) != lag.why_unknown && !lag.seconds)
    log_warning("the replica's lag is unknown: {}", lag.why_unknown);
  const std::scoped_lock lock(mutex_);
  lag_s_ = lag.seconds;
  read_at_ = Clock::now();
}

std::optional<double> ReplicaWatch::lag_s() const {
  constexpr Duration kStale = 1500ms;
  const std::scoped_lock lock(mutex_);
  return Clock::now() - read_at_ < kStale ? lag_s_ : std::nullopt;
}

}  // namespace dictstorm
