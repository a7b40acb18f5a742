#include "dictstorm/base/clock.h"

#include <fmt/chrono.h>
#include <condition_variable>
#include <ctime>
#include <mutex>

#include "dictstorm/base/error.h"

namespace dictstorm {

bool sleep_for(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

void sleep_or_throw(Duration duration, const std::stop_token& stop) {
  if (!sleep_for(duration, stop)) throw interrupted();
}

std::string utc_at(TimePoint time) {
  return fmt::format("{:%FT%TZ}", std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now() -
                                                                                (Clock::now() - time)));
}

std::string utc_now() { return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))); }

}  // namespace dictstorm
