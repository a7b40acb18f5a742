#pragma once

#include "dictstorm/db/connection.h"

namespace dictstorm {

/// The least that a session needs, which leaves the server's sql_mode as it is. MariaDB does not know the collation
/// that the handshake asks for, and would take names for latin1.
inline void prepare_plain_session(Connection& connection) { connection.execute("SET NAMES utf8mb4, autocommit=1"); }

}  // namespace dictstorm
