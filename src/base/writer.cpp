#include "dictstorm/base/writer.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "dictstorm/base/stop.h"

namespace dictstorm {

struct Writer::Queue {
  void serve() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [&] { return closed || !writes.empty(); });
      if (closed) return;
      const std::function<void()> write = std::move(writes.front());
      writes.pop_front();
      writing_since = Clock::now();
      changed.notify_all();
      lock.unlock();
      write();
      lock.lock();
      writing_since.reset();
      changed.notify_all();
    }
  }

  std::size_t capacity = 0;
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::function<void()>> writes;
  std::optional<TimePoint> writing_since;
  bool closed = false;
};

Writer::Writer(std::string name, std::size_t capacity) : queue_(std::make_shared<Queue>()) {
  queue_->capacity = capacity;
  named_thread(std::move(name), [queue = queue_](const std::stop_token&) { queue->serve(); }).detach();
}

Writer::~Writer() {
  const std::scoped_lock lock(queue_->mutex);
  queue_->closed = true;
  queue_->changed.notify_all();
}

bool Writer::post(std::function<void()> write) {
  const std::scoped_lock lock(queue_->mutex);
  if (queue_->writes.size() >= queue_->capacity) return false;
  queue_->writes.push_back(std::move(write));
  queue_->changed.notify_all();
  return true;
}

bool Writer::flush(Duration timeout) {
  std::unique_lock lock(queue_->mutex);
  while (queue_->writing_since || !queue_->writes.empty()) {
    const TimePoint deadline = queue_->writing_since.value_or(Clock::now()) + timeout;
    if (Clock::now() > deadline) return false;
    queue_->changed.wait_until(lock, deadline);
  }
  return true;
}

}  // namespace dictstorm
