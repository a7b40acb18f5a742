#pragma once

#include <fmt/format.h>
#include <cstdint>

#include "dictstorm/schema/blueprint.h"

namespace dictstorm {

/// The literal for `column` in row `row` (from 1). Equal for equal types, so made-up foreign keys find their parents.
void append_value(const Column& column, std::uint64_t row, fmt::memory_buffer& out);

/// `a=1 AND b='1'`
void append_key_condition(const TableModel& table, std::uint64_t row, fmt::memory_buffer& out);

/// No made-up row has a larger number than this, beyond those of `--rows`.
inline constexpr std::uint64_t kFreshRows = 2'000'000'000;

/// How many rows get different values in this column, from the first on.
std::uint64_t distinct_values(const Column& column);

bool has_key(const TableModel& table);

}  // namespace dictstorm
