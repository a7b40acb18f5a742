#include "dictstorm/workload/inserted_rows.h"

#include <utility>

namespace dictstorm {

bool InsertedRows::claim_for_insert(std::uint64_t table, std::uint64_t row, bool alone) {
  constexpr std::size_t kMostRows = 250'000;
  const std::scoped_lock lock(mutex_);
  if (busy_tables_.contains(table)) return false;
  auto [entry, is_new] = rows_.try_emplace({table, row});
  if (is_new && alone) busy_tables_.insert(table);
  // Forgetting a neighbour spreads the loss over the tables as the inserts are spread.
  if (is_new && rows_.size() > kMostRows) rows_.erase(++entry == rows_.end() ? rows_.begin() : entry);
  return is_new;
}

std::optional<InsertedRows::Row> InsertedRows::claim_for_delete(std::uint64_t table, bool alone) {
  const std::scoped_lock lock(mutex_);
  if (busy_tables_.contains(table)) return std::nullopt;
  for (auto entry = rows_.lower_bound({table, 0}); entry != rows_.end() && entry->first.first == table; ++entry) {
    if (std::exchange(entry->second.in_flight, true)) continue;
    if (alone) busy_tables_.insert(table);
    return Row{entry->first.second, entry->second.id};
  }
  return std::nullopt;
}

void InsertedRows::settle(const RowClaim& claim, bool took_effect, std::uint64_t id) {
  const std::scoped_lock lock(mutex_);
  busy_tables_.erase(claim.table);
  const auto entry = rows_.find({claim.table, claim.row});
  if (entry == rows_.end()) return;
  if (claim.inserts && took_effect) {
    entry->second = {.in_flight = false, .id = id};
  } else {
    rows_.erase(entry);
  }
}

}  // namespace dictstorm
