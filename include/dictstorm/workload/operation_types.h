#pragma once

#include <string_view>
#include <vector>

#include "dictstorm/base/random.h"
#include "dictstorm/plan/shape.h"
#include "dictstorm/workload/mix.h"
#include "dictstorm/workload/operation.h"

namespace dictstorm {

class Workload;

/// What was picked for one operation.
struct Draw {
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
  void (*build)(Draw&, Operation&);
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
