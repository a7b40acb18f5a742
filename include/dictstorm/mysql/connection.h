#pragma once

#include <atomic>
#include <memory>

#include "dictstorm/base/clock.h"
#include "dictstorm/mysql/dialect.h"
#include "dictstorm/mysql/target.h"

namespace dictstorm {

/// NULL reads as empty.
using Row = std::vector<std::string>;
using Rows = std::vector<Row>;

/// The result of a statement, for callers that cannot afford an exception.
struct Outcome {
  unsigned error = 0;
  std::uint64_t rows_changed = 0;
  std::uint64_t new_id =
      0;  ///< Set by `try_receive` and `receive`: an AUTO_INCREMENT value, or a prepared statement's number.
};

/// The part of a connection that other threads may touch.
struct SharedSocket {
  /// Ends the call in progress, and any later one, with "lost connection".
  void cut() const;

  FileDescriptor socket;  ///< A duplicate: the library closes its own on an error, and that number may be reused.
  std::uint64_t id = 0;   ///< As in the server's process list.
  std::atomic<TimePoint> waiting_since = TimePoint::max();     ///< For the next part of an answer, in a blocking call.
  std::atomic<TimePoint> found_dead_since = TimePoint::max();  ///< Set by a Watchdog just before it cuts.
};

/// One session. A stop request shuts its socket down, which ends any call at once, even inside a stall. Calls throw
/// SqlError, or `interrupted()` after a stop request.
class Connection {
 public:
  Connection(const Target& target, const std::stop_token& stop);
  Connection(Connection&&) noexcept;
  Connection& operator=(Connection&&) noexcept;
  ~Connection();

  /// Runs each statement of `sql` and discards any rows. `after_each` is called as each is answered.
  void execute(std::string_view sql, const std::function<void()>& after_each = {});
  void for_each_row(std::string_view sql, const std::function<void(const Row&)>& visit);
  Rows query(std::string_view sql);

  /// Each row's values by their columns' names, for statements whose columns differ among servers.
  std::vector<std::map<std::string, std::string>> query_named(std::string_view sql);

  /// The first column of each row.
  std::vector<std::string> column(std::string_view sql);
  bool has_rows(std::string_view sql) { return !query(sql).empty(); }

  /// The first column of the first row, or empty.
  std::string value(std::string_view sql);
  /// Likewise for a value that never changes, so the server is asked only once.
  const std::string& constant_value(const std::string& sql);

  /// For a query that gives a name and a value in each row: the values that are numbers.
  std::map<std::string, double> numbers(std::string_view sql);
  /// One of the server's global status variables, or empty if it has none of that name.
  std::string status(std::string_view name);

  /// Off at first, so that a user's text can never be more than one statement.
  void allow_multiple_statements(bool allow);

  /// Like `execute`, for when errors are expected and only counted.
  Outcome try_execute(std::string_view sql) { return run(sql, {}, {}); }

  // These are for the event loop: send a statement, then call `try_receive` whenever `socket()` is readable. These go
  // around the library and pass over the columns and rows, so they allocate nothing.
  Outcome send(std::string_view sql);

  /// Like `send`, for a statement that gives one short row. Once it is received, `last_row` has that.
  Outcome send_for_row(std::string_view sql);
  Row last_row() const;

  /// Makes this the default schema.
  Outcome send_use(std::string_view schema);

  /// Prepares a statement, after closing an earlier one if `to_close` is not 0.
  Outcome send_prepare(std::string_view sql, std::uint32_t to_close = 0);

  /// Each of `literals` is a whole number, or text in single quotes with nothing escaped.
  Outcome send_execute(std::uint32_t statement, std::span<const std::string_view> literals);

  /// Takes what has arrived, without waiting. Empty while part of the reply is still to come.
  std::optional<Outcome> try_receive();

  /// Waits for the whole reply.
  Outcome receive();

  /// From the handshake, so it costs no query.
  Dialect dialect() const;

  /// Those of its Target.
  const std::string& flags() const;

  int socket() const;
  std::string last_error() const;

  /// What another thread can see of this connection, and do to it.
  std::shared_ptr<SharedSocket> shared_socket() const;

  /// The server's process, when it is reached through a Unix socket in our PID namespace.
  std::optional<int> peer_process() const;

 private:
  struct State;

  [[noreturn]] void fail() const;
  Outcome lose();
  bool write(std::string_view bytes);
  Outcome send_packets(const fmt::memory_buffer& packets);
  bool has_query_attributes() const;
  Outcome run(std::string_view sql, const std::function<void(const Row&)>& visit,
              const std::function<void()>& after_each);

  std::unique_ptr<State> state_;
};

/// Raises the limit on open files for `count` connections, or says why it cannot.
void require_open_files(std::size_t count);

/// Opens `count` connections, several at a time.
std::vector<Connection> open_pool(const Target& target, std::size_t count, const std::stop_token& stop);

std::string client_library_version();

}  // namespace dictstorm
