#include "dictstorm/measure/gap_detector.h"

namespace dictstorm {

void GapDetector::start(TimePoint now, TimePoint origin) {
  origin_ = origin;
  last_completion_ = now;
}

Gap GapDetector::gap(TimePoint from, TimePoint to) const {
  TimePoint busy = TimePoint::max();
  for (const Activity& activity : activities_) {
    busy = std::min(busy, activity.busy_since.load(std::memory_order_relaxed));
    if (const TimePoint asked = activity.asked_at.load(std::memory_order_relaxed); asked >= from)
      busy = std::min(busy, asked);
  }
  const auto offset = [&](TimePoint time) { return to_seconds(std::max(time, origin_) - origin_); };
  return {offset(from), offset(busy), offset(std::max(from, to))};
}

void GapDetector::close(TimePoint from, TimePoint to) {
  // The activities are read first: once the timestamp has moved, other threads start to clear theirs.
  const Gap closed = gap(from, to);
  const std::scoped_lock lock(mutex_);
  if (!last_completion_.compare_exchange_strong(from, to)) return;
  closed_.push_back(closed);
}

Gap GapDetector::open_gap(TimePoint now) const {
  Gap open = gap(last_completion_, now);
  open.ended = false;
  return open;
}

std::vector<Gap> GapDetector::take_closed() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(closed_, {});
}

}  // namespace dictstorm
