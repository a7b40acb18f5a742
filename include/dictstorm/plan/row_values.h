#pragma once

#include <fmt/format.h>
#include <cstdint>

#include "dictstorm/sql/blueprint.h"

namespace dictstorm {

/// The literal for `column` in row `row` (from 1). Equal for equal types, so made-up foreign keys find their parents.
void append_value(const Column& column, std::uint64_t row, fmt::memory_buffer& out);

/// `a=1 AND b='1'`
void append_key_condition(const TableModel& table, std::uint64_t row, fmt::memory_buffer& out);

/// ` WHERE` and that, or ` LIMIT 1` for a table without a key.
void append_row_choice(const TableModel& table, std::uint64_t row, fmt::memory_buffer& out);

bool has_key(const TableModel& table);

}  // namespace dictstorm
