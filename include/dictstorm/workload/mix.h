#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dictstorm/base/names.h"

namespace dictstorm {

/// `write` and `metadata` each choose evenly among the three kinds that follow them.
enum class Kind : std::uint8_t {
  read,
  write,
  insert,
  update,
  erase,
  metadata,
  show_tables,
  schema_tables,
  all_tables,
  churn,
  sql
};
constexpr auto names_of(Kind) {
  return EnumNames<Kind, 11>{{"read", "write", "insert", "update", "delete", "metadata", "show-tables", "schema-tables",
                              "all-tables", "churn", "sql"}};
}

/// Our own statements with one short reply. Only these may run on an event loop.
constexpr bool is_short(Kind kind) { return kind <= Kind::erase; }
constexpr bool is_write(Kind kind) { return is_short(kind) && kind != Kind::read; }

struct Share {
  Kind kind = Kind::read;
  double share = 1;
};

/// Shares add up to 1.
using Mix = std::vector<Share>;

/// Parses `read=80,write=20`. A kind without a weight has weight 1.
Mix parse_mix(std::string_view text);

std::string describe(const Mix& mix);

}  // namespace dictstorm
