#pragma once

#include "dictstorm/probe/sampler.h"
#include "dictstorm/result/json.h"
#include "dictstorm/result/span.h"

namespace dictstorm {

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
  /// Times become seconds from `origin`; what came before it is dropped. New items also go to `entry`.
  std::vector<Sample> add(ProbeResults results, TimePoint origin, JournalEntry& entry);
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
