#include "dictstorm/replay/helper_pool.h"

#include "dictstorm/base/stop.h"

namespace dictstorm {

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
