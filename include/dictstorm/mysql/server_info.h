#pragma once

#include <map>
#include <optional>
#include <string>

#include "dictstorm/base/file.h"
#include "dictstorm/mysql/connection.h"
#include "dictstorm/mysql/dialect.h"
#include "dictstorm/mysql/grants.h"

namespace dictstorm {

/// What the server says of itself.
struct ServerInfo {
  std::string version;

  std::map<std::string, std::string> variables;  ///< All but paths, names, free text and what may be secret.

  // Known on the database host only.
  std::optional<fs::path> data_folder;
  std::optional<int> process;

  std::optional<bool> may_set_globals;  ///< Whether this account may. Set by a ServerSession.

  Dialect dialect() const { return dialect_of(version); }
  std::string variable(const std::string& name) const;
  bool is_on(const std::string& name) const { return variable(name) == "ON"; }
  std::optional<std::uint64_t> number(const std::string& name) const {
    return whole_number<std::uint64_t>(variable(name));
  }
  std::uint64_t page_size() const { return number("innodb_page_size").value_or(16384); }
};

ServerInfo read_server_info(Connection& connection);

/// Makes a session independent of the server's defaults for quoting, autocommit and row limits.
void prepare_session(Connection& connection);

/// The least that a session needs, which leaves the server's sql_mode as it is. MariaDB does not know the collation
/// that the handshake asks for, and would take names for latin1.
inline void prepare_plain_session(Connection& connection) { connection.execute("SET NAMES utf8mb4, autocommit=1"); }

/// A connection for dictstorm's own questions, and what it says of the server and the account.
struct ServerSession {
  ServerSession(const Target& target, const std::stop_token& stop);

  Connection connection;
  ServerInfo server;
  Grants grants;
};

}  // namespace dictstorm
