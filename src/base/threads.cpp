#include "dictstorm/base/threads.h"

#include <fmt/format.h>
#include <sched.h>
#include <exception>
#include <fstream>

#include "dictstorm/base/stop.h"

namespace dictstorm {

void run_parallel(std::string_view name, std::size_t threads, const std::stop_token& stop,
                  const std::function<void(std::size_t, const std::stop_token&)>& body) {
  ChildStop group(stop);
  std::once_flag first;
  std::exception_ptr failure;
  const auto fail = [&] {
    std::call_once(first, [&] { failure = std::current_exception(); });
    group.request();
  };
  std::vector<std::jthread> running;
  try {
    for (std::size_t index = 0; index < threads; ++index) {
      running.push_back(named_thread(fmt::format("{}-{}", name, index), [&, index](const std::stop_token&) {
        try {
          body(index, group.token());
        } catch (...) {
          fail();
        }
      }));
    }
  } catch (const std::system_error&) {
    fail();
  }
  running.clear();
  if (failure) std::rethrow_exception(failure);
}

std::optional<CoreTurns> core_turns(const fs::path& thread) {
  std::uint64_t ran_ns = 0;
  std::uint64_t waited_ns = 0;
  std::uint64_t turns = 0;
  if (std::ifstream file(thread / "schedstat"); !(file >> ran_ns >> waited_ns >> turns) || turns == 0)
    return std::nullopt;
  return CoreTurns{static_cast<double>(waited_ns) / 1e9, turns};
}

bool schedule_as_batch_work() {
  const sched_param no_priority{};
  return sched_getscheduler(0) == SCHED_OTHER && sched_setscheduler(0, SCHED_BATCH, &no_priority) == 0;
}

void HelperPool::submit(std::function<void()> job) {
  const std::scoped_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  if (jobs_.size() > waiting_threads_ && threads_.size() < most_threads_) {
    threads_.push_back(named_thread(name_, [this](const std::stop_token& stop) { serve(stop); }));
  }
  submitted_.notify_one();
}

void HelperPool::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (true) {
    ++waiting_threads_;
    submitted_.wait(lock, stop, [&] { return !jobs_.empty(); });
    if (stop.stop_requested()) return;
    --waiting_threads_;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    lock.lock();
  }
}

}  // namespace dictstorm
