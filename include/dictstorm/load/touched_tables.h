#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <string>
#include <vector>

#include "dictstorm/base/random.h"

namespace dictstorm {

/// A bit per table. Threads write a word only for a table that is new, so sharing it is cheap. Past `most_bits` tables,
/// it has a bit for only an even sample of them, and the count is an estimate.
class TouchedTables {
 public:
  explicit TouchedTables(std::uint64_t tables, std::uint64_t most_bits = std::uint64_t{1} << 28)
      : group_((std::max<std::uint64_t>(tables, 1) + most_bits - 1) / most_bits), words_(tables / group_ / 64 + 1) {}

  bool is_estimate() const { return group_ > 1; }

  void touch(std::uint64_t table) {
    std::uint64_t place = table;
    if (is_estimate()) {
      // One table stands for each group. It is drawn at random, so that no pattern of access can favour it.
      place = table / group_;
      if (table % group_ != Random(0, place).below(group_)) return;
    }
    const std::atomic_ref word(words_[place / 64]);
    const std::uint64_t bit = std::uint64_t{1} << (place % 64);
    if ((word.load(std::memory_order_relaxed) & bit) == 0) word.fetch_or(bit, std::memory_order_relaxed);
  }

  // The rest are for when no thread touches any more.

  std::uint64_t count() const {
    std::uint64_t total = 0;
    for (const std::uint64_t word : words_) total += static_cast<std::uint64_t>(std::popcount(word));
    return total * group_;
  }

  std::string bytes() const {
    return {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(std::uint64_t)};
  }

  /// Takes in another host's `bytes()`.
  void add(const std::string& other) {
    for (std::size_t index = 0; index < words_.size(); ++index) {
      std::uint64_t word = 0;
      std::memcpy(&word, other.data() + index * sizeof word, sizeof word);
      words_[index] |= word;
    }
  }

 private:
  std::uint64_t group_;
  std::vector<std::uint64_t> words_;
};

}  // namespace dictstorm
