#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dictstorm/base/names.h"

namespace dictstorm {

/// A place in `operation_types()`. A type needs a name here only if other code has to refer to it.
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
  sql,
  script
};

struct Share {
  Kind kind = Kind::read;
  double share = 1;
  std::size_t script = 0;  ///< Which one, once a workload has divided the scripts' share among them.
};

/// Shares add up to 1.
using Mix = std::vector<Share>;

/// Parses `read=80,write=20`. A kind without a weight has weight 1.
Mix parse_mix(std::string_view text);

std::string describe(const Mix& mix);

}  // namespace dictstorm
