#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace dictstorm {

/// A bit per table. Threads write a word only for a table that is new, so sharing it is cheap.
class TouchedTables {
 public:
  explicit TouchedTables(std::uint64_t tables) : words_((tables + 63) / 64) {}

  void touch(std::uint64_t table) {
    const std::atomic_ref word(words_[table / 64]);
    const std::uint64_t bit = std::uint64_t{1} << (table % 64);
    if ((word.load(std::memory_order_relaxed) & bit) == 0) word.fetch_or(bit, std::memory_order_relaxed);
  }

  // The rest are for when no thread touches any more.

  std::uint64_t count() const {
    std::uint64_t total = 0;
    for (const std::uint64_t word : words_) total += static_cast<std::uint64_t>(std::popcount(word));
    return total;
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
  std::vector<std::uint64_t> words_;
};

}  // namespace dictstorm
