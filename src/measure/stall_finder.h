#pragma once

#include "dictstorm/measure/recorder.h"
#include "measure/episodes.h"

namespace dictstorm {

/// The gaps in one set of operations: those that have ended since the last look, and the one in progress.
struct RecentGaps {
  std::vector<Gap> ended;
  Gap open;
};

/// What was observed since the last look. Times are seconds from the start of measurement.
struct Observations {
  std::optional<RecentGaps> short_operations;  ///< Empty if the load has none.
  RecentGaps all_operations;
  bool has_long_operations = false;
  CanaryWaits canary;
  std::vector<Sample> samples;    ///< Given only where no load times stalls, in case the canary cannot time them.
  std::vector<Reading> readings;  ///< Given only where there is no load, to show the waits of the server's own users.
  std::optional<Span> client_pause;
};

/// The one place that decides what is a stall. It is pure: it has no clock, no thread and no connection.
///
/// A stall is a span in which something that a healthy server answers at once, a short operation or the canary, went
/// unanswered. Long operations leave gaps by nature, so their gap is a stall only if the server shows a cause that does
/// not delay the canary, or if there is no canary and the gap is far longer than they usually take. Where there is no
/// load, the server's own users piling up on a metadata lock are a stall too, and only that kind can overlap another.
class StallFinder {
 public:
  /// `evidence` gives each stall its cause.
  StallFinder(double threshold_s, EvidenceLog& evidence) : threshold_s_(threshold_s), evidence_(evidence) {}

  void observe(const Observations& seen) {
    open_.clear();
    if (seen.short_operations) add_gaps(*seen.short_operations, Source::short_gap);
    if (seen.has_long_operations) add_gaps(seen.all_operations, Source::long_gap);
    if (seen.client_pause) add({*seen.client_pause, Source::client_pause});

    coverage_ = seen.canary.coverage;
    for (const CanaryWait& wait : seen.canary.ended)
      add({{wait.asked_s, wait.end_s}, Source::canary, true, wait.last_answer_s});
    if (const auto& wait = seen.canary.open)
      add({{wait->asked_s, wait->end_s}, Source::canary, false, wait->last_answer_s});

    for (const Sample& sample : seen.samples) {
      const auto episode = episodes_.add(sample);
      if (episode && coverage_ != CanaryCoverage::dictionary) add({*episode, Source::samples});
    }
    if (const auto episode = episodes_.open(); episode && coverage_ != CanaryCoverage::dictionary)
      add({*episode, Source::samples, false});

    for (const Reading& reading : seen.readings) {
      if (auto queue = lock_queues_.add(reading)) ended_lock_queues_.push_back(std::move(*queue));
    }

    if (!silences_.empty()) silences_.pop_back();
    for (const Gap& gap : seen.all_operations.ended) silences_.push_back({gap.silent_from_s, gap.end_s});
    const Gap& open = seen.all_operations.open;
    silences_.push_back({open.silent_from_s, open.end_s});
    while (silences_.front().to_s < earliest_undecided_s(open.end_s)) silences_.pop_front();
  }

  /// The longest gap that the long operations could leave on a healthy server, once that is known.
  void set_natural_gap(std::optional<double> seconds) { natural_gap_s_ = seconds; }

  /// The stalls that ended before this time and were not returned yet, in order.
  std::vector<Stall> decide(double ended_before_s) {
    std::vector<Stall> stalls = std::exchange(ended_lock_queues_, {});
    while (!ended_.empty()) {
      Span whole = ended_.front().span;
      auto past = ended_.begin();
      for (; past != ended_.end() && past->span.from_s < whole.to_s; ++past)
        whole.to_s = std::max(whole.to_s, past->span.to_s);
      if (whole.to_s > ended_before_s || is_still_growing(whole)) break;
      judge({ended_.begin(), past}, stalls);
      ended_.erase(ended_.begin(), past);
    }
    return stalls;
  }

  /// All the rest. What begins after `end_s`, while the last replies are awaited, is no part of the measurement.
  std::vector<Stall> finish(double end_s) {
    end_s_ = end_s;
    if (const auto queue = std::exchange(lock_queues_, {}).open_lock_queue()) ended_lock_queues_.push_back(*queue);
    std::ranges::copy_if(std::exchange(open_, {}), std::back_inserter(ended_),
                         [&](const Delay& delay) { return delay.span.length() >= threshold_s_; });
    std::ranges::sort(ended_, {}, start_of);
    return decide(std::numeric_limits<double>::max());
  }

  /// Whether a stall may be under way. True early, so that even a short one gets a sample inside it.
  bool suspects_stall() const {
    const double early_s = std::min(0.4 * threshold_s_, 0.25);
    return episodes_.suspicious() || lock_queues_.suspicious() ||
           std::ranges::any_of(open_, [&](const Delay& delay) { return delay.span.length() >= early_s; });
  }

  /// Whether the server is in a stall at this moment.
  bool is_stalled() const { return lock_queues_.open() || !certain_among(open_).empty(); }

  /// The stalls that are not decided yet. They can overlap.
  std::vector<Span> undecided() const {
    Delays delays = ended_;
    append_all(delays, open_);
    std::vector<Span> spans;
    for (const Delay& delay : certain_among(delays)) spans.push_back(delay.span);
    if (const auto queue = lock_queues_.open()) spans.push_back(*queue);
    return spans;
  }

  /// Evidence from before this time is of no more use.
  double earliest_undecided_s(double now_s) const {
    double earliest = ended_.empty() ? now_s : std::min(now_s, ended_.front().span.from_s);
    for (const Delay& delay : open_) earliest = std::min(earliest, delay.span.from_s);
    return earliest;
  }

 private:
  enum class Source : std::uint8_t { short_gap, long_gap, canary, client_pause, samples };

  /// A span that may be a stall, or part of one.
  struct Delay {
    Span span;
    Source source = Source::short_gap;
    bool ended = true;
    double clear_at_s = 0;  ///< For the canary: when it was last answered.
  };
  using Delays = std::vector<Delay>;

  static double start_of(const Delay& delay) { return delay.span.from_s; }

  /// Joins the delays that overlap. The result has the source of its first, and has ended only if all have.
  static Delays joined(Delays delays) {
    std::ranges::sort(delays, {}, start_of);
    Delays whole;
    for (const Delay& delay : delays) {
      if (whole.empty() || delay.span.from_s >= whole.back().span.to_s) whole.push_back(delay);
      whole.back().span.to_s = std::max(whole.back().span.to_s, delay.span.to_s);
      whole.back().ended = whole.back().ended && delay.ended;
    }
    return whole;
  }

  void add(Delay delay) {
    delay.span.from_s = std::max(delay.span.from_s, decided_until_s_);
    if (!delay.ended) {
      open_.push_back(delay);
    } else if (delay.span.length() >= threshold_s_) {
      ended_.insert(std::ranges::upper_bound(ended_, delay.span.from_s, {}, start_of), delay);
    }
  }

  void add_gaps(const RecentGaps& gaps, Source source) {
    for (const Gap& gap : gaps.ended) add({gap.stalled(), source});
    add({gaps.open.stalled(), source, false});
  }

  /// The canary's wait, or the collector's pause, counts only if the load stood still too.
  std::optional<Delay> within_silence(Delay delay) const {
    constexpr double kMostUnseen = 0.1;
    for (const Span& silence : silences_) {
      const double overlap = silence.overlap(delay.span);
      if (overlap < threshold_s_ || delay.span.length() - overlap >= threshold_s_) continue;
      // The stall began between the last answer and the canary's query, so the middle is the best estimate.
      const double clear_at_s =
          std::max({delay.clear_at_s, silence.from_s, decided_until_s_, delay.span.from_s - kMostUnseen});
      if (delay.source == Source::canary) delay.span.from_s = (delay.span.from_s + clear_at_s) / 2;
      delay.span = {std::max(delay.span.from_s, silence.from_s), std::min(delay.span.to_s, silence.to_s)};
      return delay;
    }
    return std::nullopt;
  }

  double least_long_gap_s() const {
    constexpr double kWithoutAnyProbe = 5;
    constexpr double kNever = std::numeric_limits<double>::max();
    // A canary that is answered meanwhile shows that the server still serves others.
    if (coverage_ == CanaryCoverage::dictionary) return kNever;
    return std::max(threshold_s_,
                    natural_gap_s_.value_or(coverage_ == CanaryCoverage::none ? kWithoutAnyProbe : kNever));
  }

  /// The stalls that these delays prove without evidence from the server.
  Delays certain_among(std::span<const Delay> delays) const {
    Delays timed;
    for (const Delay& delay : delays) {
      if (delay.span.length() < threshold_s_ || delay.source == Source::long_gap) continue;
      const bool is_from_outside_the_load = delay.source == Source::canary || delay.source == Source::client_pause;
      if (const auto kept = is_from_outside_the_load ? within_silence(delay) : delay) timed.push_back(*kept);
    }
    timed = joined(std::move(timed));
    Delays certain = timed;
    for (const Delay& delay : delays) {
      if (delay.source != Source::long_gap) continue;
      // Slow operations make a gap longer than the stall in it, so the gap counts only if the rest of it is long too.
      double length = delay.span.length();
      for (const Delay& other : timed) length -= least_long_gap_s() > threshold_s_ ? other.span.overlap(delay.span) : 0;
      if (length >= least_long_gap_s()) certain.push_back(delay);
    }
    return joined(std::move(certain));
  }

  bool is_still_growing(const Span& span) const {
    return std::ranges::any_of(open_, [&](const Delay& delay) {
      return delay.span.overlap(span) > 0 &&
             (delay.source != Source::long_gap || delay.span.length() >= least_long_gap_s());
    });
  }

  /// Cuts the client's pauses out, so that they do not count as the server's time.
  std::vector<Span> split_at_pauses(const Span& span) const {
    // The collector sees its own pauses only to a few of its ticks.
    const double least = std::max(threshold_s_, 0.06);
    std::vector<Span> pieces{span};
    const auto cut_at = [&](double time_s) { pieces.push_back({time_s, std::exchange(pieces.back().to_s, time_s)}); };
    for (const Delay& pause : ended_) {
      if (pause.source != Source::client_pause || pause.span.overlap(span) == 0) continue;
      const bool silent_before = pause.span.from_s - pieces.back().from_s >= least;
      const bool silent_after = span.to_s - pause.span.to_s >= least;
      if (silent_before && silent_after && pause.span.length() < span.length() / 2) continue;
      if (silent_before) cut_at(pause.span.from_s);
      if (silent_after) cut_at(pause.span.to_s);
    }
    return pieces;
  }

  /// Whether the server's evidence makes a stall of a gap that could be natural.
  bool is_evident(const Stall& stall) const {
    // DDL statements queue on latches behind each other all the time, so that is evidence only if it lasts.
    if (stall.cause == Cause::other_latch) return stall.duration_s >= 1;
    if (stall.cause == Cause::dictionary_latch) return stall.duration_s >= 1 && coverage_ != CanaryCoverage::dictionary;
    // If these had lasted, the canary would have timed them.
    if (stall.cause == Cause::dictionary_eviction) return coverage_ != CanaryCoverage::dictionary;
    if (stall.cause == Cause::server_down || stall.cause == Cause::server_frozen)
      return coverage_ == CanaryCoverage::none;
    return stall.cause == Cause::metadata_lock;
  }

  void judge(std::span<const Delay> delays, std::vector<Stall>& stalls) {
    // By this time the watchdog has cut a canary that waits on a dead connection.
    constexpr double kLongestDeadWait = 5;
    Delays chosen = certain_among(delays);
    const bool needs_evidence = chosen.empty();
    if (needs_evidence)
      std::ranges::copy_if(delays, std::back_inserter(chosen),
                           [](const Delay& delay) { return delay.source == Source::long_gap; });
    const bool only_the_canary =
        std::ranges::all_of(delays, [](const Delay& delay) { return delay.source == Source::canary; });
    for (const Delay& delay : chosen) {
      for (const Span& piece : split_at_pauses(delay.span)) {
        Stall stall{.start_s = piece.from_s,
                    .duration_s = piece.length(),
                    .ended = delay.ended || piece.to_s < delay.span.to_s,
                    .estimated = delay.source == Source::samples};
        evidence_.explain(stall, threshold_s_);
        const bool unconfirmed =
            only_the_canary && !stall.ended && stall.cause == Cause::unexplained && stall.duration_s < kLongestDeadWait;
        if (stall.start_s >= end_s_ || unconfirmed || (needs_evidence && !is_evident(stall))) continue;
        if (!stall.ended) stall.duration_s = std::min(stall.end_s(), end_s_) - stall.start_s;
        decided_until_s_ = piece.to_s;
        stalls.push_back(std::move(stall));
      }
    }
  }

  double threshold_s_;
  EvidenceLog& evidence_;
  std::optional<double> natural_gap_s_;
  CanaryCoverage coverage_ = CanaryCoverage::none;
  EpisodeFinder episodes_;
  EpisodeFinder lock_queues_;
  std::vector<Stall> ended_lock_queues_;
  Delays ended_;
  Delays open_;
  std::deque<Span> silences_;  ///< Recent spans in which no operation completed; the last is still open.
  double decided_until_s_ = 0;
  double end_s_ = std::numeric_limits<double>::max();
};

}  // namespace dictstorm
