#include "dictstorm/measure/collector.h"

#include <unistd.h>

#include <algorithm>

#include "dictstorm/base/process.h"
#include "dictstorm/base/stop.h"

namespace dictstorm {

namespace {

constexpr Duration kTick = 20ms;
constexpr std::size_t kMostStalls = 20'000;

/// A probe that a stall held up answers just after it, and that answer is evidence.
constexpr double kWaitForEvidence = 0.3;

double length(const Span& span) { return span.to_s - span.from_s; }

}  // namespace

Collector::Collector(CollectorSpec spec, Result header, Sampler* sampler)
    : spec_(std::move(spec)),
      result_(std::move(header)),
      sampler_(sampler),
      gaps_(spec_.stall_threshold),
      spare_(spec_.kinds.size()),
      interval_(spec_.kinds.size()),
      total_(spec_.kinds.size()) {}

void Collector::start(TimePoint origin) {
  origin_ = origin;
  result_.started_at = utc_now();
  result_.monotonic_origin_s = to_seconds(origin.time_since_epoch());
  result_.stalls_known = spec_.load != Load::none;
  journal_.emplace(spec_.journal, result_);
  gaps_.start(Clock::now(), origin);
  cpu_at_origin_ = own_cpu_seconds();
  thread_ = named_thread("collector", [this](const std::stop_token& stop) { run(stop); });
}

void Collector::run(const std::stop_token& stop) {
  if (const Duration warmup = origin_ - Clock::now(); warmup > kTick) {
    if (!sleep_for(warmup, stop)) return;
    cpu_at_origin_ = own_cpu_seconds();
    if (sampler_ != nullptr) sampler_->restart_counters();
  }
  const auto offset = [&](TimePoint time) { return to_seconds(time - origin_); };
  for (TimePoint before = Clock::now(); !stop.stop_requested();) {
    // Ticks fall on the seconds' boundaries.
    std::this_thread::sleep_until(origin_ + ((Clock::now() - origin_) / kTick + 1) * kTick);
    const TimePoint now = Clock::now();
    if (now - before > 3 * kTick) evidence_.add_client_pause({offset(before + kTick), offset(now)});
    before = now;

    gather(now);
    explain_gaps(offset(now) - kWaitForEvidence);
    while (true) {
      const double end_s = interval_start_s_ + 1;
      const bool is_last =
          spec_.planned && end_s > to_seconds(*spec_.planned) - 1e-6 && end_s < to_seconds(*spec_.planned) + 1e-6;
      if (offset(now) < end_s + (is_last ? 0.5 : 0)) break;
      close_interval(end_s, gaps_.open_gap(now));
    }
  }
}

void Collector::gather(TimePoint now) {
  for (const Gap& gap : gaps_.take_closed()) {
    if (spec_.for_merging) all_gaps_.push_back(gap);
    if (length(gap.stalled()) >= to_seconds(spec_.stall_threshold)) unexplained_.push_back(gap);
  }
  if (sampler_ == nullptr) return;
  const std::vector<Sample> samples = evidence_.add(sampler_->take_findings(), origin_, entry_);
  if (spec_.load != Load::none) {
    // Early, so that even a stall just past the threshold has a sample inside it.
    sampler_->set_in_stall(length(gaps_.open_gap(now).stalled()) >=
                           std::min(to_seconds(spec_.stall_threshold) / 2, 0.25));
    return;
  }
  for (const Sample& sample : samples) {
    result_.stalls_known = result_.stalls_known || sample.waits.has_value();
    if (const auto episode = episodes_.add(sample))
      unexplained_.push_back({episode->from_s, episode->from_s, episode->to_s});
  }
  sampler_->set_in_stall(episodes_.suspicious());
}

double Collector::least_stall_s() const {
  const double threshold = to_seconds(spec_.stall_threshold);
  if (spec_.load != Load::long_operations) return threshold;
  constexpr double kUntilTheMedianIsKnown = 5;
  return std::max(threshold, median_s_ > 0 ? 10 * median_s_ : kUntilTheMedianIsKnown);
}

void Collector::explain_gaps(double ended_before_s) {
  for (; !unexplained_.empty() && unexplained_.front().end_s <= ended_before_s; unexplained_.pop_front()) {
    const Span span = unexplained_.front().stalled();
    const double origin_s = to_seconds(origin_.time_since_epoch());
    Stall stall{.start_s = span.from_s,
                .duration_s = length(span),
                .ended = unexplained_.front().ended,
                .estimated = spec_.load == Load::none,
                .monotonic_start_s = origin_s + span.from_s,
                .monotonic_end_s = origin_s + span.to_s};
    evidence_.explain(stall);
    // DDL statements queue on latches behind each other all the time, so that is evidence only if it lasts.
    const bool queueing =
        (stall.cause == Cause::dictionary_latch || stall.cause == Cause::other_latch) && stall.duration_s < 1;
    const bool evident = stall.cause != Cause::unexplained && !queueing;
    if (evident || stall.duration_s >= least_stall_s()) add_stall(std::move(stall));
  }
}

void Collector::add_stall(Stall stall) {
  if (spec_.on_stall) spec_.on_stall(stall);
  if (result_.stalls.size() == kMostStalls) {
    ++result_.stalls_omitted;
    const auto shortest = std::ranges::min_element(result_.stalls, {}, &Stall::duration_s);
    if (shortest->duration_s >= stall.duration_s) return;
    result_.stalls.erase(shortest);
  }
  entry_.stalls.push_back(stall);
  result_.stalls.push_back(std::move(stall));
}

void Collector::close_interval(double end_s, const Gap& open) {
  for (Recorder& recorder : recorders_) {
    recorder.swap(spare_);
    interval_.add(spare_);
    spare_.reset();
  }
  Interval& interval = entry_.interval = {.start_s = interval_start_s_, .seconds = end_s - interval_start_s_};
  for (const Tally::Part& part : interval_.parts) {
    interval.operations += part.operations;
    interval.errors += part.errors;
    merged_.add(part.latency);
  }
  interval.latency_ms = merged_.summary();
  if (spec_.for_merging) interval.histogram = merged_.buckets();
  merged_.reset();
  total_.add(interval_);
  interval_.reset();
  if (spec_.load == Load::long_operations) {
    median_s_ = 0;
    for (const Tally::Part& part : total_.parts)
      median_s_ = std::max(median_s_, part.latency.summary().value_or(Latency{}).p50 / 1000);
  }

  const Span span = span_of(interval);
  const auto count_stalled = [&](const Span& stalled) {
    if (length(stalled) >= least_stall_s()) interval.stalled_s += span.overlap(stalled);
  };
  count_stalled(spec_.load == Load::none ? episodes_.open().value_or(Span{}) : open.stalled());
  for (const Gap& gap : unexplained_) count_stalled(gap.stalled());
  for (auto stall = result_.stalls.rbegin(); stall != result_.stalls.rend() && stall->end_s() > span.from_s; ++stall) {
    interval.stalled_s += span.overlap(span_of(*stall));
  }
  if (spec_.on_interval) spec_.on_interval(interval, evidence_.busiest_sample(span));

  if (spec_.load != Load::none) result_.intervals.push_back(interval);
  if (journal_ && (spec_.load != Load::none || !entry_.samples.empty() || !entry_.stalls.empty()))
    journal_->append(entry_);
  entry_ = {};
  interval_start_s_ = end_s;
  const double needed_from = !unexplained_.empty()      ? unexplained_.front().silent_from_s
                             : spec_.load == Load::none ? episodes_.open().value_or(span).from_s
                                                        : open.stalled().from_s;
  evidence_.forget_before(std::min(needed_from, end_s) - 5);
}

void Collector::write_totals(double seconds) {
  Totals& totals = result_.totals;
  totals.seconds = seconds;
  for (std::size_t kind = 0; kind < spec_.kinds.size(); ++kind) {
    const Tally::Part& part = total_.parts[kind];
    result_.kinds[spec_.kinds[kind]] = {part.operations, part.errors, part.rows_changed, part.latency.summary(),
                                        part.latency.buckets()};
    totals.operations += part.operations;
    totals.errors += part.errors;
    merged_.add(part.latency);
  }
  totals.latency_ms = merged_.summary();
  totals.service_ms = total_.service.summary();
  if (spec_.load != Load::none && seconds > 0) totals.per_second = static_cast<double>(totals.operations) / seconds;
  result_.errors = total_.errors;
}

Result Collector::finish(TimePoint end) {
  result_.client.cpu_s = own_cpu_seconds() - cpu_at_origin_;
  thread_ = {};
  if (sampler_ != nullptr) {
    sampler_->finish();
    result_.probes = sampler_->probes();
    result_.server.counters = sampler_->counters();
  }
  gather(end);
  const double seconds = std::max(to_seconds(end - origin_), 0.0);
  Gap open = gaps_.open_gap(end);
  if (spec_.load == Load::none) {
    const Span episode = episodes_.open().value_or(Span{});
    open = {episode.from_s, episode.from_s, episode.to_s, false};
  }
  if (spec_.for_merging) all_gaps_.push_back(open);
  if (length(open.stalled()) >= to_seconds(spec_.stall_threshold)) unexplained_.push_back(open);
  explain_gaps(std::numeric_limits<double>::max());
  // A last interval is needed even if the clock thread got there first: it may have missed a few operations.
  if (seconds > 0) close_interval(std::max(seconds, interval_start_s_), {});
  if (result_.intervals.size() > 1 && result_.intervals.back().seconds < 0.05 &&
      result_.intervals.back().operations == 0 && result_.intervals.back().errors == 0) {
    result_.intervals.pop_back();
  }
  write_totals(seconds);
  mark_stalled_time(result_.intervals, result_.stalls);
  evidence_.write_to(result_);
  if (const auto usage = process_usage(getpid())) result_.client.peak_memory_bytes = usage->peak_resident_bytes;
  return std::move(result_);
}

}  // namespace dictstorm
