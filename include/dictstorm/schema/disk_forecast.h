#pragma once

#include <cstdint>

#include "dictstorm/schema/shape.h"

namespace dictstorm {

/// sysbench's tables a second, on two cores; docs/performance.md has the measurements.
inline constexpr double kStockCreationRate = 200;
inline constexpr double kBulkCreationRate = 800;

/// Estimates, fitted to MySQL 8.4. They leave out the binary log, and redo and undo space.
struct Forecast {
  double bytes = 0;
  double binary_log_bytes = 0;  ///< If the server writes one.
  std::uint64_t files = 0;
  std::uint64_t tablespaces = 0;
  double effort = 0;  ///< Creating it takes as long as creating this many of sysbench's tables.
};

Forecast forecast(const Shape& shape, std::uint64_t page_size);

}  // namespace dictstorm
