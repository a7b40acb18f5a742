#pragma once

#include <cstdint>

#include "dictstorm/plan/shape.h"

namespace dictstorm {

/// Estimates, fitted to MySQL 8.4. They leave out the binary log, and redo and undo space.
struct Forecast {
  double bytes = 0;
  double binary_log_bytes = 0;  ///< If the server writes one.
  std::uint64_t files = 0;
  std::uint64_t tablespaces = 0;
};

Forecast forecast(const Shape& shape, std::uint64_t page_size);

}  // namespace dictstorm
