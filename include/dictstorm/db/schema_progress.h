#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "dictstorm/base/clock.h"

namespace dictstorm {

/// Says now and then how far a pass over the schemas is, because it can take minutes. A quick one says nothing.
class SchemaProgress {
 public:
  SchemaProgress(std::string verb, std::uint64_t schemas, TimePoint start);

  /// Counts some more schemas as done. Returns a line for the log if one is due.
  std::optional<std::string> advance(std::uint64_t schemas, std::uint64_t tables, TimePoint now);

 private:
  std::string verb_;
  std::uint64_t all_schemas_;
  std::uint64_t schemas_ = 0;
  std::uint64_t tables_ = 0;
  TimePoint last_line_;
};

}  // namespace dictstorm
