#pragma once

#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "dictstorm/base/stop.h"
#include "dictstorm/mysql/connection.h"

namespace dictstorm {

/// Tells a dead connection from a slow server. When a call has waited for `patience`, it asks the server on a new
/// connection whether it is still working for the old one. If not, no answer will ever come, so it cuts the old one.
class Watchdog {
 public:
  Watchdog(Target target, Duration patience, const std::stop_token& stop);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { stop_.request(); }

  /// Watches the connection for as long as it exists. Safe from any thread.
  void watch(const Connection& connection);

 private:
  struct Watched {
    std::weak_ptr<Lifeline> lifeline;
    TimePoint excused_until;  ///< Up to here, the server itself may have been the reason for the wait.
  };

  void check_all();

  Target target_;
  Duration patience_;
  ChildStop stop_;
  std::mutex mutex_;
  std::vector<Watched> newcomers_;
  std::vector<Watched> watched_;
  std::jthread thread_;
};

}  // namespace dictstorm
