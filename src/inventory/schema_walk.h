#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "dictstorm/db/name_lookup.h"

namespace dictstorm {

/// The schemas whose names match a pattern for LIKE, in the order of their bytes, without the server's own.
std::vector<std::string> user_schemas(Connection& connection, const std::string& pattern);

/// A few schemas.
struct SchemaBatch {
  std::span<const std::string> names;
  const NameLookup& lookup;

  std::string select(std::string_view fields, std::string_view view) const {
    return lookup.select(fields, view, "table_schema", names);
  }
};

/// Visits the schemas a few at a time, so that no query runs for long and millions of schemas do not need a query each.
/// `visit` returns how many tables they held. `verb` starts the lines that a long walk logs.
void walk_schemas(Connection& connection, std::span<const std::string> schemas, const std::string& verb,
                  const std::function<std::size_t(const SchemaBatch&)>& visit);

/// Leaves out views, and MariaDB's sequences.
inline constexpr std::string_view kIsATable = "table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')";

}  // namespace dictstorm
