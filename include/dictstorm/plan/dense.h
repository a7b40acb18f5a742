#pragma once

#include <optional>
#include <string>

#include "dictstorm/plan/shape.h"

// The smallest and fastest tables that still stall a server as real ones do.

namespace dictstorm {

Blueprint dense_table(std::string_view table_options, Dialect dialect);

std::uint64_t dense_schemas_per_tablespace(std::uint64_t tables_a_schema);

/// As many schemas and tables as `shape` has, but dense ones.
Shape dense_counterpart(const Shape& shape);

/// Why a server cannot make them, if it cannot.
std::optional<std::string> obstacle_to_dense(Dialect dialect, std::uint64_t page_size);

}  // namespace dictstorm
