#include "dictstorm/db/connection.h"

#include <fcntl.h>
#include <mysql/mysql.h>
#include <sys/socket.h>
#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "dictstorm/base/file.h"
#include "dictstorm/base/parallel.h"
#include "dictstorm/base/process.h"
#include "dictstorm/base/stop.h"
#include "dictstorm/base/units.h"

namespace dictstorm {

namespace {

struct CloseHandle {
  void operator()(MYSQL* handle) const { mysql_close(handle); }
};
using Handle = std::unique_ptr<MYSQL, CloseHandle>;

Handle configured_handle(const Target& target) {
  static const int kInitialised = mysql_library_init(0, nullptr, nullptr);
  Handle handle(kInitialised == 0 ? mysql_init(nullptr) : nullptr);
  if (!handle) throw environment_error("cannot initialise libmysqlclient");

  const unsigned protocol = target.protocol == Protocol::tcp ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
  const unsigned ssl_mode = SSL_MODE_DISABLED + static_cast<unsigned>(target.ssl_mode);
  const unsigned no_local_files = 0;
  mysql_options(handle.get(), MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(handle.get(), MYSQL_OPT_CONNECT_TIMEOUT, &target.connect_timeout_s);
  mysql_options(handle.get(), MYSQL_OPT_LOCAL_INFILE, &no_local_files);
  mysql_options(handle.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_options(handle.get(), MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &target.get_server_public_key);
  mysql_options(handle.get(), MYSQL_ENABLE_CLEARTEXT_PLUGIN, &target.cleartext_plugin);
  mysql_options4(handle.get(), MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "dictstorm");
  for (const auto& [name, option] : {std::pair{"ssl-ca", MYSQL_OPT_SSL_CA},
                                     {"ssl-capath", MYSQL_OPT_SSL_CAPATH},
                                     {"ssl-cert", MYSQL_OPT_SSL_CERT},
                                     {"ssl-key", MYSQL_OPT_SSL_KEY},
                                     {"ssl-crl", MYSQL_OPT_SSL_CRL},
                                     {"ssl-cipher", MYSQL_OPT_SSL_CIPHER},
                                     {"tls-version", MYSQL_OPT_TLS_VERSION},
                                     {"server-public-key-path", MYSQL_SERVER_PUBLIC_KEY},
                                     {"plugin-dir", MYSQL_PLUGIN_DIR},
                                     {"default-auth", MYSQL_DEFAULT_AUTH}}) {
    const auto found = target.paths.find(name);
    if (found != target.paths.end() && !found->second.empty())
      mysql_options(handle.get(), option, found->second.c_str());
  }
  mysql_options(handle.get(), MYSQL_OPT_SSL_MODE, &ssl_mode);  // last: the options above move the mode
  return handle;
}

std::string_view remedy(unsigned code) {
  if (code == 2061) return "Use TLS (--ssl-mode=required), or pass --get-server-public-key.";
  if (code == 2026) return "Check --ssl-mode and --ssl-ca against the server's certificate.";
  if (classify(code) == ErrorClass::forbidden) return "Check -u and -p, or the option file.";
  if (classify(code) == ErrorClass::crowded) return "Lower --connections, or raise the server's max_connections.";
  return "Check that the server is running, and -S, or -h and -P. `dictstorm sandbox start DIR` starts a throw-away "
         "one.";
}

/// The library's connect cannot be interrupted, so it runs on a thread that a stop request can walk away from.
Handle connect(const Target& target, const std::stop_token& stop) {
  struct Attempt {
    Handle handle;
    std::mutex mutex;
    std::condition_variable_any changed;
    bool finished = false;
  };
  if (stop.stop_requested()) throw interrupted();
  const auto attempt = std::make_shared<Attempt>();
  attempt->handle = configured_handle(target);
  std::jthread thread = named_thread("connect", [attempt, target](const std::stop_token&) {
    mysql_real_connect(attempt->handle.get(), target.host.c_str(), target.user.c_str(), target.password.c_str(),
                       nullptr, target.port, target.socket.c_str(), 0);
    const std::scoped_lock lock(attempt->mutex);
    attempt->finished = true;
    attempt->changed.notify_one();
  });
  if (std::unique_lock lock(attempt->mutex); !attempt->changed.wait(lock, stop, [&] { return attempt->finished; })) {
    thread.detach();
    throw interrupted();
  }
  thread.join();
  if (const unsigned code = mysql_errno(attempt->handle.get())) {
    throw SqlError(code, fmt::format("cannot connect to {} as {}: {} ({})\n  {}", target.address(), target.user,
                                     mysql_error(attempt->handle.get()), code, remedy(code)));
  }
  return std::move(attempt->handle);
}

}  // namespace

struct Connection::State {
  State(Handle connected, const std::stop_token& token)
      : handle(std::move(connected)),
        socket(fcntl(handle->net.fd, F_DUPFD_CLOEXEC, 0)),
        stop(token),
        on_stop(token, [this] { shutdown(socket.get(), SHUT_RDWR); }) {
    fcntl(handle->net.fd, F_SETFD, FD_CLOEXEC);
  }

  Handle handle;
  /// A duplicate: the library closes its own on an error, and that number may then be reused.
  FileDescriptor socket;
  std::stop_token stop;
  std::stop_callback<std::function<void()>> on_stop;
  bool multiple_statements = false;
  std::string error;  ///< Of `send` and `receive`, which the library knows nothing of.
};

Connection::Connection(const Target& target, const std::stop_token& stop)
    : state_(std::make_unique<State>(connect(target, stop), stop)) {
  if (!state_->socket) throw environment_error("cannot open a connection: {}; raise `ulimit -n`", last_system_error());
}

Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;
Connection::~Connection() = default;

int Connection::socket() const { return state_->socket.get(); }

std::string Connection::last_error() const {
  return state_->error.empty() ? mysql_error(state_->handle.get()) : state_->error;
}

void Connection::fail() const {
  if (state_->stop.stop_requested()) throw interrupted();
  const unsigned code = mysql_errno(state_->handle.get());
  throw SqlError(code, fmt::format("{} ({})", last_error(), code));
}

Outcome Connection::lose() {
  state_->error = "Lost connection to MySQL server during query";
  return {CR_SERVER_LOST};
}

Outcome Connection::send(std::string_view sql) {
  MYSQL* handle = state_->handle.get();
  constexpr unsigned char kNoAttributes[] = {0, 1};
  const std::size_t header = (handle->server_capabilities & CLIENT_QUERY_ATTRIBUTES) != 0 ? sizeof kNoAttributes : 0;
  if (handle->net.vio == nullptr) return lose();
  net_clear(&handle->net, false);
  const bool failed = net_write_command(&handle->net, COM_QUERY, kNoAttributes, header,
                                        reinterpret_cast<const unsigned char*>(sql.data()), sql.size());
  return failed ? lose() : Outcome{};
}

Outcome Connection::receive() {
  constexpr unsigned char kOk = 0x00;
  constexpr unsigned char kEnd = 0xfe;
  constexpr unsigned char kError = 0xff;
  constexpr unsigned long kErrorHeader = 9;  // the mark, the code, '#' and the SQL state
  MYSQL* handle = state_->handle.get();
  // Older servers also mark the end of the column definitions.
  int ends_to_come = (handle->server_capabilities & CLIENT_DEPRECATE_EOF) != 0 ? 1 : 2;
  for (bool first = true;; first = false) {
    const unsigned long length = my_net_read(&handle->net);
    if (length == packet_error || length == 0) return lose();
    unsigned char* packet = handle->net.read_pos;
    if (packet[0] == kError) {
      if (length < kErrorHeader) return lose();
      state_->error.assign(packet + kErrorHeader, packet + length);
      return {packet[1] + 256U * packet[2]};
    }
    if (first && packet[0] == kOk) return {.rows_changed = net_field_length_ll(&++packet)};
    // A row starts with this byte only if its first value is 16 MB or more.
    if (packet[0] == kEnd && length < MAX_PACKET_LENGTH && --ends_to_come == 0) return {};
  }
}

Outcome Connection::try_execute(std::string_view sql) { return run(sql, {}, {}); }

Outcome Connection::run(std::string_view sql, const std::function<void(const Row&)>& visit,
                        const std::function<void()>& after_each) {
  MYSQL* handle = state_->handle.get();
  state_->error.clear();
  if (mysql_real_query(handle, sql.data(), sql.size()) != 0) return {mysql_errno(handle)};
  Outcome outcome;
  do {
    const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> rows(mysql_use_result(handle), mysql_free_result);
    if (!rows) outcome.rows_changed += mysql_affected_rows(handle);
    while (MYSQL_ROW cells = rows ? mysql_fetch_row(rows.get()) : nullptr) {
      if (!visit) continue;
      Row row(mysql_num_fields(rows.get()));
      const unsigned long* lengths = mysql_fetch_lengths(rows.get());
      for (std::size_t column = 0; column < row.size(); ++column) {
        if (cells[column] != nullptr) row[column].assign(cells[column], lengths[column]);
      }
      visit(row);
    }
    if (mysql_errno(handle) != 0) break;
    if (after_each) after_each();
  } while (mysql_more_results(handle) && mysql_next_result(handle) == 0);
  outcome.error = mysql_errno(handle);
  return outcome;
}

void Connection::execute(std::string_view sql, const std::function<void()>& after_each) {
  if (run(sql, {}, after_each).error != 0) fail();
}

void Connection::for_each_row(std::string_view sql, const std::function<void(const Row&)>& visit) {
  if (run(sql, visit, {}).error != 0) fail();
}

Rows Connection::query(std::string_view sql) {
  Rows rows;
  for_each_row(sql, [&](const Row& row) { rows.push_back(row); });
  return rows;
}

std::string Connection::value(std::string_view sql) {
  const Rows rows = query(sql);
  return rows.empty() ? "" : rows.front().front();
}

void Connection::allow_multiple_statements(bool allow) {
  if (allow == state_->multiple_statements) return;
  if (mysql_set_server_option(state_->handle.get(),
                              allow ? MYSQL_OPTION_MULTI_STATEMENTS_ON : MYSQL_OPTION_MULTI_STATEMENTS_OFF) != 0)
    fail();
  state_->multiple_statements = allow;
}

std::optional<int> Connection::peer_process() const {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.pid <= 0) return std::nullopt;
  return peer.pid;
}

void require_open_files(std::size_t count) {
  const std::uint64_t files_needed = 2 * count + 64;
  if (const std::uint64_t limit = raise_open_file_limit(); limit < files_needed) {
    throw environment_error("{} need {} open files, and the limit is {}\n  Raise `ulimit -n`, or lower --connections.",
                            count_of(count, "connection"), files_needed, limit);
  }
}

std::vector<Connection> open_pool(const Target& target, std::size_t count, const std::stop_token& stop) {
  constexpr std::size_t kAtOnce = 8;
  require_open_files(count);
  std::mutex mutex;
  std::vector<Connection> pool;
  const std::size_t threads = std::min(count, kAtOnce);
  run_parallel("open", threads, stop, [&](std::size_t thread, const std::stop_token& failed) {
    for (std::size_t index = thread; index < count && !failed.stop_requested(); index += threads) {
      Connection connection(target, stop);
      const std::scoped_lock lock(mutex);
      pool.push_back(std::move(connection));
    }
  });
  if (pool.size() < count) throw interrupted();
  return pool;
}

std::string client_library_version() { return mysql_get_client_info(); }

}  // namespace dictstorm
