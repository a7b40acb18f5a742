#pragma once

#include <memory>
#include <string>

#include "dictstorm/db/connection.h"
#include "dictstorm/workload/listed_tables.h"

namespace dictstorm {

/// The tables of the schemas that match a pattern for LIKE, in an order that is the same every time. It opens none of
/// them. Throws if there are none.
std::shared_ptr<ListedTables> list_tables(Connection& connection, const std::string& pattern);

}  // namespace dictstorm
