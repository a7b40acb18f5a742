#pragma once

#include "dictstorm/mysql/connection.h"
#include "dictstorm/schema/blueprint.h"
#include "dictstorm/schema/table_constraints.h"

// Finds made-up values that pass a table's CHECK constraints and fit its partitions. The server is asked what each
// condition says of sample rows, and no table is touched.

namespace dictstorm {

using Conditions = std::span<const TableConstraints::Condition>;

/// `blank` names the table's columns that get no value.
bool values_pass(Connection& connection, const TableModel& table, const std::vector<std::string>& blank,
                 Conditions conditions);

/// Changes how the columns that the conditions name get their values, until those pass. False if nothing tried does.
bool find_passing_values(Connection& connection, TableModel& table, const std::vector<std::string>& blank,
                         Conditions conditions);

/// A column's name as `TableConstraints` has it.
std::string plain_name(const Column& column);

}  // namespace dictstorm
