#include <algorithm>

#include "dictstorm/base/log.h"
#include "dictstorm/base/stop.h"
#include "dictstorm/probe/profiler.h"

namespace dictstorm {

constexpr Duration kUsualRecording = 2min;
constexpr Duration kLongestRecording = 15min;
constexpr Duration kNotingDelay = 3s;
constexpr std::size_t kMostProfiled = 100;

RollingProfiler::RollingProfiler(std::function<std::optional<int>()> find_server, fs::path folder,
                                 const std::stop_token& stop)
    : find_server_(std::move(find_server)), folder_(std::move(folder)), stop_(stop), recording_(start_recording()) {
  thread_ = named_thread("profiler", [this](const std::stop_token& done) { roll(done); });
}

std::unique_ptr<Profiler> RollingProfiler::start_recording() {
  auto recording = std::make_unique<Profiler>(
      find_server_(), folder_ / fmt::format("recording-{}", (recordings_ + 1) % 2), stop_, false);
  ++recordings_;
  return recording;
}

void RollingProfiler::note(const Stall& stall) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back({.duration_s = stall.duration_s,
                      .monotonic_start_s = stall.monotonic_start_s,
                      .monotonic_end_s = stall.monotonic_end_s});
}

/// Runs on the thread that starts the later recordings, because the kernel ends them with it.
void RollingProfiler::roll(const std::stop_token& done) {
  TimePoint started = Clock::now();
  for (bool warned = false; sleep_for(1s, done) && !stop_.stop_requested();) {
    std::unique_lock lock(mutex_);
    const Duration age = Clock::now() - started;
    const bool is_due = !waiting_.empty() || !recording_ || age > kUsualRecording;
    lock.unlock();
    if (!is_due || (stalled_ && age < kLongestRecording)) continue;

    std::unique_ptr<Profiler> old = std::move(recording_);
    try {
      recording_ = start_recording();
      warned = false;
    } catch (const std::exception& error) {
      if (!stop_.stop_requested() && !std::exchange(warned, true))
        log_warning("the profile has a gap until perf can be started again: {}", error.what());
    }
    started = Clock::now();
    // A stall that began before the new recording is complete only in the old one, and is noted a little after it ends.
    while (sleep_for(kNotingDelay, done) && stalled_ && Clock::now() - started < kLongestRecording) continue;
    end_recording(std::move(old), started);
  }
  end_recording(std::move(recording_), Clock::now());
}

void RollingProfiler::end_recording(std::unique_ptr<Profiler> recording, TimePoint until) {
  std::unique_lock lock(mutex_);
  const auto later = std::ranges::find_if(
      waiting_, [&](const Stall& stall) { return stall.monotonic_start_s >= monotonic_seconds(until); });
  std::vector<Stall> stalls(waiting_.begin(), later);
  waiting_.erase(waiting_.begin(), later);
  lock.unlock();
  try {
    if (recording && !stalls.empty() && !stop_.stop_requested()) recording->finish(stalls, stop_);
  } catch (const std::exception& error) {
    if (!stop_.stop_requested()) log_warning("some stalls have no stacks: {}", error.what());
  }
  recording.reset();

  append_all(profiled_, stalls);
  std::ranges::sort(profiled_, std::greater(), &Stall::duration_s);
  profiled_.resize(std::min(profiled_.size(), kMostProfiled));
}

void RollingProfiler::finish(std::vector<Stall>& stalls) {
  thread_ = {};
  for (Stall& profiled : profiled_) {
    const auto stall = std::ranges::find(stalls, profiled.monotonic_start_s, &Stall::monotonic_start_s);
    if (stall == stalls.end() || profiled.stacks.empty()) continue;
    stall->stacks = std::move(profiled.stacks);
    write_folded_stacks(folder_, stall - stalls.begin(), stall->stacks);
  }
}

}  // namespace dictstorm
