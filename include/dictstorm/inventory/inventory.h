#pragma once

#include <string>

#include "dictstorm/db/server_info.h"
#include "dictstorm/result/result.h"

namespace dictstorm {

/// Throws for a server on which counting the tables would open them.
void require_harmless_counting(const Dialect& dialect);

/// Counts what the schemas that match a pattern for LIKE hold. It opens no user table, sends only short queries that
/// hold no latch for long, and rests between them so that the server's own load hardly notices.
Inventory take_inventory(Connection& connection, const ServerInfo& server, const std::string& pattern,
                         const std::stop_token& stop);

/// The evictable cache entries of the schemas that `counts` accepts, as fast as the server gives them.
std::uint64_t count_evictable_entries(Connection& connection,
                                      const std::function<bool(const std::string& schema)>& counts);

}  // namespace dictstorm
