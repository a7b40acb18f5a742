#pragma once

#include <fmt/format.h>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace dictstorm {

/// The statements of one operation, to be sent one after another on one connection. Filling it again reuses its memory.
class Operation {
 public:
  void clear() {
    sql.clear();
    ends_.clear();
    table.reset();
    looks_up_keys = is_only_a_lookup = false;
  }

  void append(std::string_view text) { sql.append(text); }

  /// What is appended from here on is another statement.
  void end_statement() {
    ends_.push_back(sql.size());
    append(kSeparator);
  }

  std::size_t statements() const { return ends_.size() + 1; }

  std::string_view statement(std::size_t index) const {
    const std::size_t from = index == 0 ? 0 : ends_[index - 1] + kSeparator.size();
    return {sql.data() + from, (index < ends_.size() ? ends_[index] : sql.size()) - from};
  }

  fmt::memory_buffer sql;
  std::optional<std::uint64_t> table;  ///< The index of the table that it opens, if it opens one of the workload's.
  bool looks_up_keys = false;          ///< Its answer is for `TableSet::learn_keys`.
  bool is_only_a_lookup = false;       ///< After that answer, the operation is to be built again and sent.

 private:
  static constexpr std::string_view kSeparator = "; ";

  std::vector<std::size_t> ends_;
};

}  // namespace dictstorm
