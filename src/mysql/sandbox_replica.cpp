#include "dictstorm/mysql/sandbox.h"
#include "dictstorm/mysql/server_info.h"

namespace dictstorm {
namespace {

/// Where a replica reaches the source, which is never through a socket.
Target over_tcp(Target source, const ServerInfo& server) {
  if (!server.is_on("log_bin")) {
    throw environment_error(
        "--replica-of: the source keeps no binary log\n  Start it with the stock profile, and on MariaDB with --set "
        "log_bin.");
  }
  if (source.protocol == Protocol::tcp) return source;
  if (server.is_on("skip_networking")) {
    throw environment_error(
        "--replica-of: a replica needs TCP, and the source listens only on its socket\n  Stop it, and start it again "
        "with a port, as in --set port=3307.");
  }
  return target_at("127.0.0.1:" + server.variable("port"), source);
}

void follow(Connection& replica, const Target& source, const std::stop_token& stop) {
  const bool is_new = replica.dialect().says_source_and_replica();
  replica.execute(fmt::format("CHANGE {0} TO {1}_HOST={2}, {1}_PORT={3}, {1}_USER='root', {1}_CONNECT_RETRY=1",
                              is_new ? "REPLICATION SOURCE" : "MASTER", is_new ? "SOURCE" : "MASTER",
                              quote_string(source.host), source.port));
  replica.execute(is_new ? "START REPLICA" : "START SLAVE");
  const TimePoint start = Clock::now();
  for (ReplicaLag lag = read_replica_lag(replica); !lag.seconds; lag = read_replica_lag(replica)) {
    if (Clock::now() - start > 10s)
      throw environment_error("the replica does not follow its source: {}", lag.why_unknown);
    sleep_or_throw(50ms, stop);
  }
}

}  // namespace

void start_replica(const Sandbox& sandbox, SandboxSpec spec, std::string_view source, const std::stop_token& stop) {
  if (const auto marker = read_marker(sandbox.folder()); marker && marker->initialised) {
    sandbox.start(spec, stop);  // a replica remembers its source
    if (Connection started(sandbox.target(), stop); read_replica_lag(started).is_a_replica) return;
    sandbox.stop(stop);
    throw environment_error("--replica-of: {} has data of its own\n  Name a new folder.", sandbox.folder().string());
  }
  const bool is_a_sandbox = fs::is_directory(source);
  const Target asked = is_a_sandbox ? Sandbox(source).target() : target_at(source, {});
  Connection connection(asked, stop);
  const ServerInfo server = read_server_info(connection);
  const Target reached = over_tcp(asked, server);
  if (is_a_sandbox && spec.mysqld.empty()) spec.mysqld = read_marker(source).value_or(Marker{}).mysqld;
  // Any number will do that no other replica of this source has.
  spec.settings.insert({{"server_id", std::to_string(2 + fingerprint(sandbox.folder().native()) % 1'000'000'000)},
                        {"innodb_page_size", server.variable("innodb_page_size")},
                        {"lower_case_table_names", server.variable("lower_case_table_names")}});
  sandbox.start(spec, stop);
  try {
    Connection replica(sandbox.target(), stop);
    follow(replica, reached, stop);
  } catch (const Error&) {
    sandbox.remove();
    throw;
  }
}

}  // namespace dictstorm
