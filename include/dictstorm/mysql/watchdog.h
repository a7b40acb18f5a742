#pragma once

#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "dictstorm/base/stop.h"
#include "dictstorm/mysql/connection.h"

namespace dictstorm {

/// Finds out whether a connection is dead or the server is only slow. When a call has waited for `timeout`, it asks the
/// server on a new connection whether it is still working for the old one. If not, no answer will ever come, so it cuts
/// the old one.
class Watchdog {
 public:
  Watchdog(Target target, Duration timeout, const std::stop_token& stop);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { stop_.request(); }

  /// Watches the connection for as long as it exists. Safe from any thread.
  void watch(const Connection& connection);

 private:
  struct Watched {
    std::weak_ptr<SharedSocket> shared_socket;
    TimePoint server_slow_until;  ///< Up to here, the server itself may have been the reason for the wait.
  };

  void check_all();

  Target target_;
  Duration timeout_;
  ChildStop stop_;
  std::mutex mutex_;
  std::vector<Watched> added_;
  std::vector<Watched> watched_;
  std::jthread thread_;
};

}  // namespace dictstorm
