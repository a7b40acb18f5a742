#pragma once

#include "dictstorm/probe/sampler.h"
#include "dictstorm/result/json.h"
#include "dictstorm/result/result.h"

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

/// Joins consecutive samples or readings that show the same trouble into one span. It finds stalls where no load or
/// canary can time them.
class EpisodeFinder {
 public:
  /// For waits on the dictionary. Returns an episode when this sample ends one.
  std::optional<Span> add(const Sample& sample);
  /// For threads that queue on a metadata lock, which does not delay the canary. Other probes' readings are ignored.
  std::optional<Stall> add(const Reading& reading);

  /// The episode that has not ended, if it already counts as a stall.
  std::optional<Span> open() const { return certain_ ? std::optional(span_) : std::nullopt; }
  /// Likewise as a stall, for an episode of readings.
  std::optional<Stall> open_lock_queue() const;
  bool suspicious() const { return observations_ > 0; }

 private:
  void extend(const Span& seen);
  std::optional<Span> end(double asked_s, double answered_s);

  Span span_;
  double last_clear_s_ = 0;
  int observations_ = 0;
  bool certain_ = false;
  Reading most_detailed_;
};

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
  void add(const ProbeResults& results, JournalEntry& entry);
  void add_client_pause(const Span& pause) { pauses_.push_back(pause); }

  double paused_time(const Span& span) const { return covered_time(pauses_, span); }

  /// Gives the stall its cause and the status text that shows it best.
  void explain(Stall& stall, double threshold_s);

  /// The sample with the most waiters in a span, or else the last.
  std::optional<Sample> busiest_sample(const Span& span) const;

  /// Drops the whole record of what ended before this time.
  void forget_before(double time_s);

  void write_to(Result& result) const;

 private:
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
