#include "session.h"

namespace dictstorm {

std::optional<Outcome> Session::send(std::string_view statement, bool wants_row) {
  const Outcome outcome = wants_row ? connection_.send_for_row(statement) : connection_.send(statement);
  return outcome.error != 0 ? std::optional(outcome) : std::nullopt;
}

std::optional<Outcome> Session::begin(const Operation& operation) {
  rows_changed_ = 0;
  statements_to_come_.clear();
  for (std::size_t index = operation.statements() - 1; index > 0; --index)
    statements_to_come_.emplace_back(operation.statement(index));
  return send(operation.statement(0), operation.looks_up_keys);
}

std::optional<Outcome> Session::resume() {
  const std::optional<Outcome> reply = connection_.try_receive();
  if (!reply) return std::nullopt;
  rows_changed_ += reply->rows_changed;
  if (reply->error != 0 || statements_to_come_.empty()) return Outcome{reply->error, rows_changed_};
  const std::string next = std::move(statements_to_come_.back());
  statements_to_come_.pop_back();
  return send(next);
}

}  // namespace dictstorm
