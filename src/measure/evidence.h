#pragma once

#include "dictstorm/probe/sampler.h"
#include "dictstorm/result/json.h"

namespace dictstorm {

/// What was observed around a stall.
struct Evidence {
  std::span<const Sample> samples;
  std::span<const Reading> readings;
  std::span<const Span> client_pauses;
  double threshold_s = 0;  ///< The shortest stall.
};

/// Fills in the cause, the evidence and the waiters. Waiters also appear in passing, so eviction is the cause only when
/// it holds the latch, and any other latch only when most samples agree.
void explain_stall(Stall& stall, const Evidence& evidence);

/// What a reading of the probe `locks` says of the object and its blockers, in sentences.
std::vector<std::string> describe_locks(const Reading& reading);

/// A time series in bounded memory. When it fills, neighbours merge and it takes new items half as often; of the
/// items that share a place, the heaviest stays.
template <typename Item>
class ThinnedSeries {
 public:
  using Weigh = double (*)(const Item&);

  /// `capacity` is even.
  ThinnedSeries(std::size_t capacity, Weigh weigh) : capacity_(capacity), weigh_(weigh) {}

  /// Returns whether the item took a new place.
  bool offer(const Item& item) {
    if (offered_++ % stride_ != 0) {
      if (weigh_(item) > weigh_(items_.back())) items_.back() = item;
      return false;
    }
    if (items_.size() == capacity_) {
      for (std::size_t place = 0; place < capacity_ / 2; ++place) {
        const bool second = weigh_(items_[2 * place + 1]) > weigh_(items_[2 * place]);
        items_[place] = Item(std::move(items_[2 * place + (second ? 1 : 0)]));
      }
      items_.resize(capacity_ / 2);
      stride_ *= 2;
    }
    items_.push_back(item);
    return true;
  }

  const std::vector<Item>& items() const { return items_; }

 private:
  std::size_t capacity_;
  Weigh weigh_;
  std::size_t stride_ = 1;
  std::size_t offered_ = 0;
  std::vector<Item> items_;
};

/// Keeps what the sampler finds, in bounded memory: the recent past whole, to explain stalls with, and all of it
/// thinned, for the result.
class EvidenceLog {
 public:
  /// The items that take a new place in the thinned record also go to `entry`.
  void add(const ProbeResults& results, JournalEntry& entry) {
    for (const Poll& poll : results.polls) {
      push_bounded(recent_samples_, poll.sample, kMostRecent);
      if (poll.sample.reply != Reply::pending && samples_.offer(poll.sample)) entry.samples.push_back(poll.sample);
      if (!poll.text.empty()) push_bounded(recent_texts_, poll, kMostRecentTexts);
    }
    for (const Reading& reading : results.readings) {
      auto& series = readings_.try_emplace(reading.probe, kReadingsPerProbe, memory_in).first->second;
      if (series.offer(reading)) entry.readings.push_back(reading);
      push_bounded(recent_readings_, reading, kMostRecent);
    }
  }

  void add_client_pause(const Span& pause) { pauses_.push_back(pause); }

  double paused_time(const Span& span) const { return covered_time(pauses_, span); }

  /// Gives the stall its cause and the status text that shows it best.
  void explain(Stall& stall, double threshold_s) {
    explain_stall(stall, {recent_samples_, recent_readings_, pauses_, threshold_s});
    if (stall.cause == Cause::server_frozen || stall.cause == Cause::client_pause) return;
    const Poll* best = nullptr;
    for (const Poll& poll : recent_texts_) {
      const bool inside = poll.sample.at_s >= stall.start_s && poll.sample.at_s + poll.sample.took_s <= stall.end_s();
      if (inside && (best == nullptr || rank(poll.sample) >= rank(best->sample))) best = &poll;
    }
    if (best == nullptr || text_bytes_kept_ + best->text.size() > kMostTextBytes) return;
    text_bytes_kept_ += best->text.size();
    stall.status_text = best->text;
  }

  /// The sample with the most waiters in a span, or else the last.
  std::optional<Sample> busiest_sample(const Span& span) const {
    std::optional<Sample> best;
    for (const Sample& sample : recent_samples_) {
      if (sample.at_s >= span.from_s && sample.at_s < span.to_s && (!best || rank(sample) >= rank(*best)))
        best = sample;
    }
    return best;
  }

  /// Drops the whole record of what ended before this time.
  void forget_before(double time_s) {
    const auto is_old = [&](const auto& seen) { return seen.at_s + seen.took_s < time_s; };
    std::erase_if(recent_samples_, is_old);
    std::erase_if(recent_readings_, is_old);
    std::erase_if(recent_texts_, [&](const Poll& poll) { return is_old(poll.sample); });
    std::erase_if(pauses_, [&](const Span& pause) { return pause.to_s < time_s; });
  }

  void write_to(Result& result) const {
    result.observed.samples = samples_.items();
    for (const auto& [probe, series] : readings_) append_all(result.observed.readings, series.items());
    std::ranges::stable_sort(result.observed.readings, {}, &Reading::at_s);
  }

 private:
  static constexpr std::size_t kReadingsPerProbe = 2048;
  static constexpr std::size_t kMostRecent = 8192;
  static constexpr std::size_t kMostRecentTexts = 32;
  static constexpr std::size_t kMostTextBytes = 4 * kMiB;

  static std::tuple<bool, std::uint64_t, std::optional<std::uint64_t>> rank(const Sample& sample) {
    return {sample.eviction == true, sample.dictionary_waiters(), sample.waits};
  }

  /// Thinning keeps the peak of the server's memory, which a gate can ask for.
  static double memory_in(const Reading& reading) { return lookup(reading.values, "mysqld_memory_bytes").value_or(0); }

  /// Through a stall of hours, the start says most about its cause.
  template <typename Item>
  static void push_bounded(std::vector<Item>& items, Item item, std::size_t most) {
    if (items.size() == most) items.erase(items.begin() + static_cast<std::ptrdiff_t>(most / 2));
    items.push_back(std::move(item));
  }

  std::vector<Sample> recent_samples_;
  std::vector<Reading> recent_readings_;
  std::vector<Span> pauses_;
  std::vector<Poll> recent_texts_;
  std::size_t text_bytes_kept_ = 0;
  ThinnedSeries<Sample> samples_{8192,
                                 [](const Sample& sample) { return static_cast<double>(sample.dictionary_waiters()); }};
  std::map<std::string, ThinnedSeries<Reading>> readings_;
};

}  // namespace dictstorm
