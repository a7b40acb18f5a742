#include "dictstorm/load/table_set.h"

#include <fmt/compile.h>

#include "dictstorm/load/made_up_writes.h"

namespace dictstorm {

void DatasetTables::build_read(TableId id, std::uint64_t row, Random& /*random*/, Operation& out) const {
  const TableModel& model = shape_.model(id.table);
  fmt::format_to(fmt::appender(out.sql), FMT_COMPILE("SELECT {} FROM "), model.select_list);
  shape_.append_qualified_name(id, out.sql);
  append_row_choice(model, row, out);
}

}  // namespace dictstorm
