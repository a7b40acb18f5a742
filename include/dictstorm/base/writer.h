#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "dictstorm/base/clock.h"

namespace dictstorm {

/// A queue of writes to one destination, and the thread that does them in order. Code that measures posts its output
/// here, so that a full pipe or a slow disk never holds it up.
class Writer {
 public:
  /// Past `capacity` waiting writes, new ones are dropped.
  Writer(std::string name, std::size_t capacity);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  /// Drops what has not been written, and does not wait for a write that is stuck. So a write must own what it uses.
  ~Writer();

  /// Returns false if the write was dropped. It must not throw.
  bool post(std::function<void()> write);

  /// Waits until all is written. Gives up, and returns false, once a single write has been stuck for `timeout`.
  bool flush(Duration timeout);

 private:
  struct Queue;

  std::shared_ptr<Queue> queue_;
};

}  // namespace dictstorm
