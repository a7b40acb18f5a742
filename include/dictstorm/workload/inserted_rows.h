#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "dictstorm/workload/operation.h"

namespace dictstorm {

/// The made-up rows that this run has inserted, which are the only ones that it may delete. Threads share one. Its
/// memory is bounded, and a row that it has had to forget stays in its table.
class InsertedRows {
 public:
  struct Row {
    std::uint64_t number = 0;
    std::uint64_t id = 0;  ///< Its AUTO_INCREMENT value.
  };

  // A claim that is made `alone` fails while another such is open on its table.

  /// False if this run has that row already, or is inserting or deleting it.
  bool claim_for_insert(std::uint64_t table, std::uint64_t row, bool alone);

  std::optional<Row> claim_for_delete(std::uint64_t table, bool alone);

  void settle(const RowClaim& claim, bool took_effect, std::uint64_t id);

 private:
  struct Entry {
    bool in_flight = true;
    std::uint64_t id = 0;
  };

  std::mutex mutex_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Entry> rows_;
  std::set<std::uint64_t> busy_tables_;
};

}  // namespace dictstorm
