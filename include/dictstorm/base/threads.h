#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "dictstorm/base/file.h"

namespace dictstorm {

/// Runs `body(index, stop)` on `threads` named threads and waits for them. The first exception stops the others
/// and is rethrown.
void run_parallel(std::string_view name, std::size_t threads, const std::stop_token& stop,
                  const std::function<void(std::size_t, const std::stop_token&)>& body);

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

/// Threads for the work that would block an event loop, started as they are needed. Jobs must not throw.
/// Destruction waits for the jobs in progress and drops the rest.
class HelperPool {
 public:
  HelperPool(std::string name, std::size_t most_threads) : name_(std::move(name)), most_threads_(most_threads) {}

  void submit(std::function<void()> job);

 private:
  void serve(const std::stop_token& stop);

  std::string name_;
  std::size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable_any submitted_;
  std::deque<std::function<void()>> jobs_;
  std::size_t waiting_threads_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace dictstorm
