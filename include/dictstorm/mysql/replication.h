#pragma once

#include <optional>
#include <set>
#include <string>

#include "dictstorm/mysql/connection.h"

namespace dictstorm {

/// How far a replica is behind, by its own account.
struct ReplicaLag {
  bool is_a_replica = false;
  std::optional<double> seconds;  ///< Behind the source that it trails most. Empty unless it follows them all.
  std::string why_unknown;
  std::set<std::string> connected_sources;  ///< Their server ids.
};

ReplicaLag read_replica_lag(Connection& connection);

}  // namespace dictstorm
