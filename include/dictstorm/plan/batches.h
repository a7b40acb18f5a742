#pragma once

#include <algorithm>
#include <cstdint>

#include "dictstorm/plan/shape.h"

namespace dictstorm {

/// Consecutive tables of one schema.
struct Batch {
  std::uint64_t schema = 0;
  std::uint64_t first_table = 0;
  std::uint64_t count = 0;
};

/// Numbers the batches of a dataset in table order. A template's statements depend on each other, so its batch is
/// a whole schema.
class Batches {
 public:
  Batches(const Shape& shape, std::uint64_t size)
      : tables_(shape.tables),
        size_(shape.blueprint.repeated ? std::min(size, tables_) : tables_),
        per_schema_((tables_ + size_ - 1) / size_) {}

  Batch at(std::uint64_t number) const {
    const std::uint64_t first = number % per_schema_ * size_;
    return {number / per_schema_, first, std::min(size_, tables_ - first)};
  }

  /// The batch that holds the table with this index in the dataset.
  std::uint64_t holding(std::uint64_t table) const { return table / tables_ * per_schema_ + table % tables_ / size_; }

  /// How many batches it takes to cover the first `tables` tables.
  std::uint64_t covering(std::uint64_t tables) const { return tables == 0 ? 0 : holding(tables - 1) + 1; }

  std::uint64_t tables_before(std::uint64_t number) const {
    return number / per_schema_ * tables_ + at(number).first_table;
  }

 private:
  std::uint64_t tables_;
  std::uint64_t size_;
  std::uint64_t per_schema_;
};

}  // namespace dictstorm
