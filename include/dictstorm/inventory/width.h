#pragma once

#include <string>

#include "dictstorm/db/connection.h"
#include "dictstorm/outlook/costs.h"

namespace dictstorm {

/// The mean table of a few of the schemas that match a pattern for LIKE. It opens none of them. Where the server could
/// tell only by opening them, it is the default.
Width read_width(Connection& connection, const std::string& pattern);

}  // namespace dictstorm
