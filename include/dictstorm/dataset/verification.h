#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dictstorm/dataset/ownership.h"

namespace dictstorm {

struct Verification {
  std::uint64_t tables_found = 0;
  std::uint64_t missing_count = 0;
  std::uint64_t foreign_count = 0;
  std::uint64_t churn_tables = 0;
  std::vector<std::string> missing;  ///< The first few of what the manifest says exists, and does not.
  std::vector<std::string> foreign;  ///< The first few objects in our schemas that are not ours.
};

/// Checks the server against the manifest, one schema at a time, in memory that does not grow with the dataset.
Verification verify(Connection& connection, const ServerInfo& server, const Manifest& manifest);

/// Likewise, and hands each schema's missing objects to `on_missing`.
Verification verify_each(Connection& connection, const ServerInfo& server, const Manifest& manifest,
                         const std::function<void(std::uint64_t schema, const std::vector<SchemaObject>&)>& on_missing);

}  // namespace dictstorm
