#include "dictstorm/mysql/connection.h"

#include <fcntl.h>
#include <mysql/mysql.h>
#include <poll.h>
#include <sys/socket.h>
#include <algorithm>
#include <future>

#include "dictstorm/base/process.h"
#include "dictstorm/base/stop.h"
#include "dictstorm/base/threads.h"
#include "dictstorm/base/units.h"
#include "dictstorm/mysql/sql_error.h"
#include "mysql/protocol.h"

// libmysqlclient.a has these, and its headers do not. They are the only way to its TLS session, and the reason why
// cmake/Dependencies.cmake accepts only versions that they were checked with.
std::size_t vio_ssl_read(Vio* vio, unsigned char* bytes, std::size_t size);
std::size_t vio_ssl_write(Vio* vio, const unsigned char* bytes, std::size_t size);
int vio_set_blocking_flag(Vio* vio, bool blocking);

// For each connection that is given no CA, and so verifies nothing, the library reads all of the system's certificates.
// That takes most of a handshake's time, so the linker sends that call here.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the linker sets this name
extern "C" int __wrap_SSL_CTX_set_default_verify_paths(void* /*context*/) { return 1; }

namespace dictstorm {
namespace {

/// Whether a read or a write that moved no bytes only has to be tried again later.
bool is_not_ready(ssize_t returned, bool encrypted) {
  constexpr ssize_t kWantsToRead = -2;
  constexpr ssize_t kWantsToWrite = -3;
  if (encrypted) return returned == kWantsToRead || returned == kWantsToWrite;
  return returned < 0 && (errno == EAGAIN || errno == EINTR);
}

void wait_for(int socket, short event) {
  pollfd watched{.fd = socket, .events = event};
  poll(&watched, 1, -1);
}

using Handle = std::unique_ptr<MYSQL, decltype(&mysql_close)>;

Handle configured_handle(const Target& target) {
  static const int kInitialised = mysql_library_init(0, nullptr, nullptr);
  Handle handle(kInitialised == 0 ? mysql_init(nullptr) : nullptr, mysql_close);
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
                                     {"ssl-crlpath", MYSQL_OPT_SSL_CRLPATH},
                                     {"tls-ciphersuites", MYSQL_OPT_TLS_CIPHERSUITES},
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

std::string remedy(unsigned code, const Target& target) {
  if (code == CR_AUTH_PLUGIN_ERR) return "Use TLS (--ssl-mode=required), or pass --get-server-public-key.";
  if (code == CR_SSL_CONNECTION_ERROR) return "Check --ssl-mode and --ssl-ca against the server's certificate.";
  if (classify(code) == ErrorClass::forbidden && !target.unread_logins.empty()) {
    return fmt::format(
        "Check -u and -p. There is a password under {}, which was not read: copy that login to [dictstorm].",
        fmt::join(target.unread_logins, " and "));
  }
  if (classify(code) == ErrorClass::forbidden) return "Check -u and -p, or the option file.";
  if (classify(code) == ErrorClass::crowded) return "Lower --connections, or raise the server's max_connections.";
  return "Check that the server is running, and -S, or -h and -P. `dictstorm sandbox start DIR` starts one for tests.";
}

/// The library's connect cannot be interrupted, so it runs on a thread that is detached after a stop request.
Handle connect(const Target& target, const std::stop_token& stop) {
  if (stop.stop_requested()) throw interrupted();
  const auto attempt = std::make_shared<std::packaged_task<Handle()>>([target] {
    Handle handle = configured_handle(target);
    mysql_real_connect(handle.get(), target.host.c_str(), target.user.c_str(), target.password.c_str(),
                       target.schema.empty() ? nullptr : target.schema.c_str(), target.port, target.socket.c_str(), 0);
    return handle;
  });
  std::future<Handle> connected = attempt->get_future();
  std::jthread thread = named_thread("connect", [attempt](const std::stop_token&) { (*attempt)(); });
  while (connected.wait_for(20ms) != std::future_status::ready) {
    if (!stop.stop_requested()) continue;
    thread.detach();
    throw interrupted();
  }
  Handle handle = connected.get();
  if (const unsigned code = mysql_errno(handle.get())) {
    throw SqlError(code, fmt::format("cannot connect to {} as {}: {} ({})\n  {}", target.address(), target.user,
                                     mysql_error(handle.get()), code, remedy(code, target)));
  }
  return handle;
}

}  // namespace

void SharedSocket::cut() const { shutdown(socket.get(), SHUT_RDWR); }

struct Connection::State {
  State(Handle connected, const std::stop_token& token)
      : handle(std::move(connected)),
        shared_socket(std::make_shared<SharedSocket>(FileDescriptor(fcntl(handle->net.fd, F_DUPFD_CLOEXEC, 0)),
                                                     mysql_thread_id(handle.get()))),
        stop(token),
        on_stop(token, [this] { shared_socket->cut(); }),
        reply((handle->server_capabilities & CLIENT_DEPRECATE_EOF) == 0),
        encrypted(mysql_get_ssl_cipher(handle.get()) != nullptr) {
    fcntl(handle->net.fd, F_SETFD, FD_CLOEXEC);
  }

  /// The library's calls need TLS to wait for the socket, and the event loop needs it not to.
  void let_tls_wait(bool wait) {
    if (encrypted && handle->net.vio != nullptr && std::exchange(tls_waits, wait) != wait)
      vio_set_blocking_flag(handle->net.vio, wait);
  }

  Handle handle;
  std::shared_ptr<SharedSocket> shared_socket;
  std::stop_token stop;
  std::stop_callback<std::function<void()>> on_stop;
  ReplyReader reply;
  bool encrypted;
  std::string flags;
  std::map<std::string, std::string> constants;
  bool tls_waits = true;
  bool multiple_statements = false;
  Row* column_names = nullptr;  ///< Where `run` is to put them, if anywhere.
  std::string error;            ///< Of `send` and `receive`, which the library knows nothing of.
};

Connection::Connection(const Target& target, const std::stop_token& stop)
    : state_(std::make_unique<State>(connect(target, stop), stop)) {
  state_->flags = target.flags;
  if (socket() < 0) throw environment_error("cannot open a connection: {}; raise `ulimit -n`", last_system_error());
}

Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;
Connection::~Connection() = default;

const std::string& Connection::flags() const { return state_->flags; }

int Connection::socket() const { return state_->shared_socket->socket.get(); }

std::shared_ptr<SharedSocket> Connection::shared_socket() const { return state_->shared_socket; }

Dialect Connection::dialect() const {
  // MariaDB puts this before its version, for the sake of old replicas.
  const std::string_view version = mysql_get_server_info(state_->handle.get());
  return dialect_of(version.starts_with("5.5.5-") ? version.substr(version.find('-') + 1) : version);
}

std::string Connection::last_error() const {
  // A server's message quotes names as they are.
  return on_one_line(state_->error.empty() ? mysql_error(state_->handle.get()) : state_->error);
}

void Connection::fail() const {
  if (state_->stop.stop_requested()) throw interrupted();
  const unsigned code = mysql_errno(state_->handle.get());
  throw SqlError(code, fmt::format("{}{} ({})", last_error(),
                                   code == ER_NET_PACKET_TOO_LARGE ? "; raise that setting on the server" : "", code));
}

Outcome Connection::lose() {
  state_->error = "Lost connection to MySQL server during query";
  return {CR_SERVER_LOST};
}

bool Connection::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        state_->encrypted
            ? static_cast<ssize_t>(vio_ssl_write(state_->handle->net.vio,
                                                 reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()))
            : ::send(socket(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (is_not_ready(count, state_->encrypted)) {
      wait_for(socket(), POLLOUT);  // only a statement larger than the socket's buffer gets here
    } else {
      return false;
    }
  }
  return true;
}

bool Connection::has_query_attributes() const {
  return (state_->handle->server_capabilities & CLIENT_QUERY_ATTRIBUTES) != 0;
}

Outcome Connection::send_packets(const fmt::memory_buffer& packets) {
  if (state_->handle->net.vio == nullptr) return lose();
  state_->let_tls_wait(false);
  state_->reply.expect_reply();
  return write({packets.data(), packets.size()}) ? Outcome{} : lose();
}

Outcome Connection::send(std::string_view sql) {
  // The command, and for servers that take query attributes, a count of none.
  constexpr char kHead[] = {COM_QUERY, 0, 1};
  fmt::memory_buffer packets;
  append_command({kHead, has_query_attributes() ? 3U : 1U}, sql, packets);
  return send_packets(packets);
}

Outcome Connection::send_use(std::string_view schema) {
  constexpr char kHead = COM_INIT_DB;
  fmt::memory_buffer packets;
  append_command({&kHead, 1}, schema, packets);
  return send_packets(packets);
}

Outcome Connection::send_prepare(std::string_view sql, std::uint32_t to_close) {
  constexpr char kHead = COM_STMT_PREPARE;
  fmt::memory_buffer packets;
  if (to_close != 0) append_close(to_close, packets);  // it gets no reply
  append_command({&kHead, 1}, sql, packets);
  const Outcome outcome = send_packets(packets);
  state_->reply.expect_prepared();
  return outcome;
}

Outcome Connection::send_execute(std::uint32_t statement, std::span<const std::string_view> literals) {
  fmt::memory_buffer packets;
  append_execute(statement, literals, has_query_attributes(), packets);
  return send_packets(packets);
}

Outcome Connection::send_for_row(std::string_view sql) {
  const Outcome outcome = send(sql);
  state_->reply.expect_reply(true);
  return outcome;
}

Row Connection::last_row() const { return state_->reply.last_row(); }

std::optional<Outcome> Connection::try_receive() {
  // Room for the largest TLS record, so that no bytes stay behind in OpenSSL, where epoll cannot see them.
  std::array<unsigned char, 32768> bytes;
  Vio* tls = state_->handle->net.vio;
  if (tls == nullptr) return lose();
  const ssize_t count = state_->encrypted ? static_cast<ssize_t>(vio_ssl_read(tls, bytes.data(), bytes.size()))
                                          : recv(socket(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (count <= 0) return is_not_ready(count, state_->encrypted) ? std::nullopt : std::optional(lose());
  ReplyReader& reply = state_->reply;
  if (!reply.feed({reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(count)})) return std::nullopt;
  if (reply.error() != 0) state_->error = reply.error_message();
  return Outcome{reply.error(), reply.rows_changed(), reply.new_id()};
}

Outcome Connection::receive() {
  while (true) {
    wait_for(socket(), POLLIN);
    if (const auto outcome = try_receive()) return *outcome;
  }
}

Outcome Connection::run(std::string_view sql, const std::function<void(const Row&)>& visit,
                        const std::function<void()>& after_each) {
  MYSQL* handle = state_->handle.get();
  state_->error.clear();
  state_->let_tls_wait(true);
  std::atomic<TimePoint>& waiting_since = state_->shared_socket->waiting_since;
  waiting_since = Clock::now();
  const ScopeExit answered([&] { waiting_since = TimePoint::max(); });
  if (mysql_real_query(handle, sql.data(), sql.size()) != 0) return {mysql_errno(handle)};
  Outcome outcome;
  do {
    const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> rows(mysql_use_result(handle), mysql_free_result);
    if (!rows) outcome.rows_changed += mysql_affected_rows(handle);
    while (const MYSQL_FIELD* field = rows && state_->column_names != nullptr ? mysql_fetch_field(rows.get()) : nullptr)
      state_->column_names->emplace_back(field->name);
    while (MYSQL_ROW cells = rows ? mysql_fetch_row(rows.get()) : nullptr) {
      waiting_since = Clock::now();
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
    waiting_since = Clock::now();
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

std::vector<std::map<std::string, std::string>> Connection::query_named(std::string_view sql) {
  Row names;
  state_->column_names = &names;
  const ScopeExit forget([&] { state_->column_names = nullptr; });
  std::vector<std::map<std::string, std::string>> rows;
  for_each_row(sql, [&](const Row& row) {
    auto& named = rows.emplace_back();
    for (std::size_t column = 0; column < row.size(); ++column) named[names.at(column)] = row[column];
  });
  return rows;
}

std::vector<std::string> Connection::column(std::string_view sql) {
  std::vector<std::string> values;
  for_each_row(sql, [&](const Row& row) { values.push_back(row.front()); });
  return values;
}

std::string Connection::value(std::string_view sql) {
  const Rows rows = query(sql);
  return rows.empty() ? "" : rows.front().front();
}

const std::string& Connection::constant_value(const std::string& sql) {
  if (!state_->constants.contains(sql)) state_->constants.emplace(sql, value(sql));
  return state_->constants.at(sql);
}

std::map<std::string, double> Connection::numbers(std::string_view sql) {
  std::map<std::string, double> values;
  for_each_row(sql, [&](const Row& row) {
    if (const auto number = whole_number<double>(row.at(1))) values[row.at(0)] = *number;
  });
  return values;
}

std::string Connection::status(std::string_view name) {
  const Rows rows = query("SHOW GLOBAL STATUS LIKE " + quote_string(name));
  return rows.empty() ? "" : rows.front().at(1);
}

void Connection::allow_multiple_statements(bool allow) {
  if (allow == state_->multiple_statements) return;
  state_->let_tls_wait(true);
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
