#pragma once

#include <list>

#include "dictstorm/load/table_set.h"

namespace dictstorm {

/// The statements that one connection has prepared. When it is full, the one that was used longest ago goes.
class StatementCache {
 public:
  /// Stands for a statement that the server cannot prepare.
  static constexpr std::uint32_t kUnpreparable = 0;

  explicit StatementCache(std::size_t most) : most_(most) {}

  bool is_on() const { return most_ > 0; }

  std::optional<std::uint32_t> find(const std::string& key) {
    const auto found = places_.find(key);
    if (found == places_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->second;
  }

  /// Returns the statement that has to be closed before another is prepared, or 0.
  std::uint32_t make_room() {
    if (entries_.size() < most_) return 0;
    const std::uint32_t oldest = entries_.back().second;
    places_.erase(entries_.back().first);
    entries_.pop_back();
    return oldest;
  }

  void add(const std::string& key, std::uint32_t statement) {
    entries_.emplace_front(key, statement);
    places_[entries_.front().first] = entries_.begin();
  }

 private:
  using Entries = std::list<std::pair<std::string, std::uint32_t>>;

  std::size_t most_;
  Entries entries_;
  std::unordered_map<std::string_view, Entries::iterator> places_;
};

/// One connection of a loop, which carries one operation at a time through its statements.
class Session {
 public:
  /// `tenant` is the default schema that the connection was opened with. `most_prepared` is 0 to send plain text.
  Session(Connection connection, const TableSet& tables, std::size_t most_prepared,
          std::optional<std::uint64_t> tenant = std::nullopt)
      : connection_(std::move(connection)), tables_(tables), tenant_(tenant), prepared_(most_prepared) {}

  /// Starts on an operation, and may take its content. Has an outcome only if nothing could be sent.
  std::optional<Outcome> begin(Operation& operation);

  /// Call it when the socket is readable. Has an outcome once the last statement is answered, or once one has failed
  /// and its request is rolled back.
  std::optional<Outcome> resume();

  int socket() const { return connection_.socket(); }
  Row last_row() const { return connection_.last_row(); }
  std::string last_error() const { return failure_ ? failure_->second : connection_.last_error(); }

  /// Whether the connection is gone, or in a state that the next operation must not find.
  bool is_lost() const { return is_lost_; }

  /// How long each statement of the latest request took, as far as they succeeded.
  const std::vector<Duration>& statement_times() const { return times_; }

  /// Whether the latest request got as far as sending one of its own statements.
  bool reached_a_statement() const { return sent_at_ != TimePoint{}; }

  /// How many statements it has prepared since the last call.
  std::uint64_t take_prepares() { return std::exchange(prepares_, 0); }

 private:
  enum class Awaiting : std::uint8_t { only_reply, schema, preparation, statement, rollback, unlocking };

  std::optional<Outcome> sent(Awaiting awaiting, const Outcome& outcome);
  std::optional<Outcome> start_statement();
  std::optional<Outcome> execute(std::uint32_t statement);
  std::optional<Outcome> fail(unsigned error);
  std::optional<Outcome> clean_up(const Outcome& reply);

  Connection connection_;
  Awaiting awaiting_ = Awaiting::only_reply;
  bool is_lost_ = false;
  std::optional<std::pair<unsigned, std::string>> failure_;
  std::uint64_t prepares_ = 0;
  const TableSet& tables_;
  std::optional<std::uint64_t> tenant_;
  StatementCache prepared_;

  // The rest is for an operation that takes more than one question.
  std::size_t next_ = 0;
  Outcome total_;
  TimePoint sent_at_;
  std::vector<Duration> times_;
  std::string key_;
  std::vector<std::string_view> values_;
  Operation operation_;
};

}  // namespace dictstorm
