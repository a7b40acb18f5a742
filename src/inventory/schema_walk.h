#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "dictstorm/db/connection.h"

namespace dictstorm {

/// The schemas whose names match a pattern for LIKE, in the order of their bytes, without the server's own.
std::vector<std::string> user_schemas(Connection& connection, const std::string& pattern);

/// Visits the schemas a few at a time, so that no query runs for long and millions of schemas do not need a query each.
/// `visit` gets a condition on `table_schema` for them, and returns how many tables they held.
void walk_schemas(const Dialect& dialect, std::span<const std::string> schemas,
                  const std::function<std::size_t(std::span<const std::string>, const std::string& condition)>& visit);

/// Leaves out views, and MariaDB's sequences.
inline constexpr std::string_view kIsATable = "table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')";

}  // namespace dictstorm
