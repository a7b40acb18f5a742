#include "dictstorm/plan/row_values.h"

#include <fmt/compile.h>
#include <algorithm>

namespace dictstorm {

void append_value(const Column& column, std::uint64_t row, fmt::memory_buffer& out) {
  constexpr std::uint64_t kLongestText = 120;
  const fmt::appender to(out);
  switch (column.type) {
    case ColumnType::number:
      fmt::format_to(to, FMT_COMPILE("{}"), column.size == 0 ? 0 : (row - 1) % column.size + 1);
      return;
    case ColumnType::text: {
      // Keys stay short, so that they match across columns of different lengths.
      const fmt::format_int digits(row);
      const std::uint64_t length = std::min(column.size, column.in_key ? digits.size() : kLongestText);
      out.push_back('\'');
      for (std::uint64_t at = 0; at < length; ++at) {
        const std::uint64_t offset = at % (digits.size() + 1);
        out.push_back(offset < digits.size() ? digits.data()[offset] : '-');
      }
      out.push_back('\'');
      return;
    }
    case ColumnType::date:
      fmt::format_to(to, FMT_COMPILE("'{}-{:02}-{:02}'"), 1971 + row / 336 % 66, row / 28 % 12 + 1, row % 28 + 1);
      return;
    case ColumnType::time:
      fmt::format_to(to, FMT_COMPILE("'{:02}:{:02}:{:02}'"), row / 3600 % 24, row / 60 % 60, row % 60);
      return;
    case ColumnType::year:
      fmt::format_to(to, FMT_COMPILE("{}"), 1901 + row % 255);
      return;
    case ColumnType::json:
      fmt::format_to(to, FMT_COMPILE("'[{}]'"), row);
      return;
    case ColumnType::choice:
    case ColumnType::bit:
      out.push_back('1');
      return;
  }
}

void append_key_condition(const TableModel& table, std::uint64_t row, fmt::memory_buffer& out) {
  std::string_view separator;
  for (const Column& column : table.columns) {
    if (!column.in_key) continue;
    out.append(std::exchange(separator, " AND "));
    out.append(column.name);
    out.push_back('=');
    append_value(column, row, out);
  }
}

void append_row_choice(const TableModel& table, std::uint64_t row, fmt::memory_buffer& out) {
  out.append(std::string_view(has_key(table) ? " WHERE " : " LIMIT 1"));
  append_key_condition(table, row, out);
}

bool has_key(const TableModel& table) { return std::ranges::any_of(table.columns, &Column::in_key); }

}  // namespace dictstorm
