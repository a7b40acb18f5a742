#include "dictstorm/db/schema_progress.h"

#include <fmt/format.h>

#include "dictstorm/base/units.h"

namespace dictstorm {

SchemaProgress::SchemaProgress(std::string verb, std::uint64_t schemas, TimePoint start)
    : verb_(std::move(verb)), all_schemas_(schemas), last_line_(start) {}

std::optional<std::string> SchemaProgress::advance(std::uint64_t schemas, std::uint64_t tables, TimePoint now) {
  constexpr Duration kBetweenLines = 10s;
  schemas_ += schemas;
  tables_ += tables;
  if (now - last_line_ < kBetweenLines || schemas_ >= all_schemas_) return std::nullopt;
  last_line_ = now;
  return fmt::format("{} {} in {} of {}", verb_, count_of(tables_, "table"), format_count(schemas_),
                     count_of(all_schemas_, "schema"));
}

}  // namespace dictstorm
