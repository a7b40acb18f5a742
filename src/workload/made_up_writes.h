#pragma once

#include "dictstorm/workload/operation_types.h"

// Statements that change a dataset's rows. They leave the rows that `--rows` made in place, and keep every constraint.

namespace dictstorm {

void build_insert(Draw& draw, Operation& out);
void build_update(Draw& draw, Operation& out);

/// Deletes a row that this run inserted, and where the table has none, nothing.
void build_delete(Draw& draw, Operation& out);

/// One of the three. It inserts where there is nothing to update or delete.
void build_write(Draw& draw, Operation& out);

/// ` (a,b) VALUES (1,'1')`
void append_insert_lists(const TableModel& model, std::uint64_t row, Operation& out);

/// ` WHERE` and the row's key, or ` LIMIT 1` for a table without one.
void append_row_choice(const TableModel& model, std::uint64_t row, Operation& out);

}  // namespace dictstorm
