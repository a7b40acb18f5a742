#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace dictstorm {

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
