#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dictstorm/db/connection.h"
#include "dictstorm/workload/operation.h"

namespace dictstorm {

/// One connection of a loop, which carries one operation at a time through its statements.
class Session {
 public:
  explicit Session(Connection connection) : connection_(std::move(connection)) {}

  /// Sends the first statement. Has an outcome only if that failed.
  std::optional<Outcome> begin(const Operation& operation);

  /// Call it when the socket is readable. Has an outcome once the last statement is answered, or any fails.
  std::optional<Outcome> resume();

  int socket() const { return connection_.socket(); }
  Row last_row() const { return connection_.last_row(); }
  std::string last_error() const { return connection_.last_error(); }

 private:
  std::optional<Outcome> send(std::string_view statement, bool wants_row = false);

  Connection connection_;
  std::vector<std::string> statements_to_come_;  ///< The next is the last.
  std::uint64_t rows_changed_ = 0;
};

}  // namespace dictstorm
