#pragma once

#include "dictstorm/workload/mix.h"

// The kinds of release f7320ac, at compile time. `type_of` in workload/operation_types.h knows all of today's.

namespace dictstorm {

constexpr auto names_of(Kind) {
  return EnumNames<Kind, 11>{{"read", "write", "insert", "update", "delete", "metadata", "show-tables", "schema-tables",
                              "all-tables", "churn", "sql"}};
}

constexpr bool is_short(Kind kind) { return kind <= Kind::erase; }
constexpr bool is_write(Kind kind) { return is_short(kind) && kind != Kind::read; }

}  // namespace dictstorm
