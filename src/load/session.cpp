#include "load/session.h"

#include "dictstorm/mysql/sql_error.h"

namespace dictstorm {
namespace {

/// An application prepares what reads or writes rows, and sends the rest as text.
bool is_worth_preparing(std::string_view statement) {
  return is_one_of(statement.substr(0, 4), {"SELE", "INSE", "UPDA", "DELE", "REPL", "CALL", "WITH"});
}

}  // namespace

std::optional<Outcome> Session::sent(Awaiting awaiting, const Outcome& outcome) {
  awaiting_ = awaiting;
  return outcome.error != 0 ? fail(outcome.error) : std::nullopt;
}

std::optional<Outcome> Session::begin(Operation& operation) {
  failure_.reset();
  const std::string_view first = operation.statement(0);
  if (operation.looks_up_keys || (operation.statements() == 1 && !operation.tenant && !prepared_.is_on())) {
    if (operation.looks_up_keys) sent_at_ = {};
    return sent(Awaiting::only_reply,
                operation.looks_up_keys ? connection_.send_for_row(first) : connection_.send(first));
  }
  std::swap(operation_, operation);
  next_ = 0;
  total_ = {};
  sent_at_ = {};
  times_.clear();
  if (!operation_.tenant || operation_.tenant == tenant_) return start_statement();
  return sent(Awaiting::schema, connection_.send_use(tables_.schema_name(*operation_.tenant)));
}

std::optional<Outcome> Session::start_statement() {
  const std::string_view statement = operation_.statement(next_);
  sent_at_ = Clock::now();
  if (!prepared_.is_on() || !is_worth_preparing(statement))
    return sent(Awaiting::statement, connection_.send(statement));
  key_.clear();
  values_.clear();
  operation_.split_off_values(next_, key_, values_);
  const std::size_t length = key_.size();
  // The server binds a statement to the default schema that it was prepared in.
  if (operation_.tenant) key_ += fmt::format("\n{}", *operation_.tenant);
  if (const auto known = prepared_.find(key_)) return execute(*known);
  return sent(Awaiting::preparation,
              connection_.send_prepare(std::string_view(key_).substr(0, length), prepared_.make_room()));
}

std::optional<Outcome> Session::execute(std::uint32_t statement) {
  return sent(Awaiting::statement, statement == StatementCache::kUnpreparable
                                       ? connection_.send(operation_.statement(next_))
                                       : connection_.send_execute(statement, values_));
}

std::optional<Outcome> Session::fail(unsigned error) {
  if (!failure_) failure_.emplace(error, connection_.last_error());
  is_lost_ = classify(error) == ErrorClass::connection;
  const bool is_in_a_request =
      operation_.tenant && (awaiting_ == Awaiting::statement || awaiting_ == Awaiting::preparation);
  if (is_lost_ || !is_in_a_request) return Outcome{failure_->first};
  return sent(Awaiting::rollback, connection_.send("ROLLBACK"));
}

std::optional<Outcome> Session::clean_up(const Outcome& reply) {
  // ROLLBACK fails inside an XA transaction, and then only a new connection is clean.
  is_lost_ = reply.error != 0;
  if (!is_lost_ && awaiting_ == Awaiting::rollback && operation_.locks_tables)
    return sent(Awaiting::unlocking, connection_.send("UNLOCK TABLES"));
  return Outcome{failure_ ? failure_->first : reply.error};
}

std::optional<Outcome> Session::resume() {
  const std::optional<Outcome> reply = connection_.try_receive();
  if (!reply) return std::nullopt;
  if (awaiting_ == Awaiting::rollback || awaiting_ == Awaiting::unlocking) return clean_up(*reply);
  // A value can stand where a parameter cannot, as in CHAR({int:1:9}).
  if (awaiting_ == Awaiting::preparation &&
      (reply->error == 0 || reply->error == ER_UNSUPPORTED_PS || reply->error == ER_PARSE_ERROR)) {
    const auto statement = static_cast<std::uint32_t>(reply->new_id);
    prepares_ += static_cast<std::uint64_t>(reply->error == 0);
    prepared_.add(key_, statement);
    return execute(statement);
  }
  if (reply->error != 0) return fail(reply->error);
  if (awaiting_ == Awaiting::only_reply) return reply;
  if (awaiting_ == Awaiting::schema) {
    tenant_ = operation_.tenant;
    return start_statement();
  }
  total_ = {0, total_.rows_changed + reply->rows_changed, reply->new_id};
  times_.push_back(Clock::now() - sent_at_);
  return ++next_ < operation_.statements() ? start_statement() : total_;
}

}  // namespace dictstorm
