#include "dictstorm/measure/recorder.h"

namespace dictstorm {

std::vector<Gap> common_gaps(const std::vector<Gap>& left, const std::vector<Gap>& right) {
  std::vector<Gap> common;
  for (auto a = left.begin(), b = right.begin(); a != left.end() && b != right.end(); ++(a->end_s < b->end_s ? a : b)) {
    const Gap both{std::max(a->silent_from_s, b->silent_from_s), std::min(a->busy_from_s, b->busy_from_s),
                   std::min(a->end_s, b->end_s), a->ended || b->ended};
    if (both.silent_from_s < both.end_s) common.push_back(both);
  }
  return common;
}

void mark_stalled_time(std::vector<Interval>& intervals, const std::vector<Stall>& stalls) {
  auto first = stalls.begin();
  for (Interval& interval : intervals) {
    const Span span = span_of(interval);
    while (first != stalls.end() && first->end_s() <= span.from_s) ++first;
    std::vector<Span> stalled;
    interval.paused = false;
    for (auto stall = first; stall != stalls.end() && stall->start_s < span.to_s; ++stall) {
      if (stall->is_the_servers()) stalled.push_back(span_of(*stall));
      interval.paused = interval.paused || (!stall->is_the_servers() && span.overlap(span_of(*stall)) > 0);
    }
    interval.stalled_s = covered_time(std::move(stalled), span);
  }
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

}  // namespace dictstorm
