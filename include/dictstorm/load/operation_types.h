#pragma once

#include "dictstorm/base/random.h"
#include "dictstorm/load/operation.h"
#include "dictstorm/schema/shape.h"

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

class Workload;

/// What was picked for one operation.
struct Pick {
  const Workload& workload;
  std::uint64_t number = 0;
  Random random;
  TableId table;
  std::uint64_t row = 0;
  std::size_t script = 0;
};

/// All that dictstorm knows about one kind of operation. The list is in operation_types.cpp.
struct OperationType {
  std::string_view name;
  void (*build)(Pick&, Operation&);
  bool is_short = false;     ///< A healthy server answers it at once, so waiting for it is a stall.
  bool writes_rows = false;  ///< It changes the picked table's rows, with made-up values.
  bool makes_tables = false;

  bool changes_data() const { return writes_rows || makes_tables; }
};

const OperationType& type_of(Kind kind);
std::vector<std::string_view> kind_names();

/// Throws a usage error that lists the names.
Kind parse_kind(std::string_view name);

}  // namespace dictstorm
