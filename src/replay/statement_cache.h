#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <unordered_map>

namespace dictstorm {

/// The statements that one connection has prepared. When it is full, the one that was used longest ago goes.
class StatementCache {
 public:
  /// Stands for a statement that the server cannot prepare.
  static constexpr std::uint32_t kUnpreparable = 0;

  explicit StatementCache(std::size_t most) : most_(most) {}

  bool is_on() const { return most_ > 0; }

  std::optional<std::uint32_t> find(const std::string& key) {
    const auto found = places_.find(key);
    if (found == places_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->second;
  }

  /// Returns the statement that has to be closed before another is prepared, or 0.
  std::uint32_t make_room() {
    if (entries_.size() < most_) return 0;
    const std::uint32_t oldest = entries_.back().second;
    places_.erase(entries_.back().first);
    entries_.pop_back();
    return oldest;
  }

  void add(const std::string& key, std::uint32_t statement) {
    entries_.emplace_front(key, statement);
    places_[entries_.front().first] = entries_.begin();
  }

 private:
  using Entries = std::list<std::pair<std::string, std::uint32_t>>;

  std::size_t most_;
  Entries entries_;
  std::unordered_map<std::string_view, Entries::iterator> places_;
};

}  // namespace dictstorm
