#include "dictstorm/mysql/sql_error.h"

#include <algorithm>
#include <map>
#include <set>

namespace dictstorm {

ErrorClass classify(unsigned code) {
  constexpr unsigned kMariaDbConnectionKilled = 1927;
  // MySQL 8.4 can answer an unknown user with ER_PLUGIN_IS_NOT_LOADED.
  static const std::map<ErrorClass, std::set<unsigned>> kCodes{
      {ErrorClass::retry,
       {ER_LOCK_WAIT_TIMEOUT, ER_LOCK_DEADLOCK, ER_QUERY_INTERRUPTED, ER_QUERY_TIMEOUT,
        ER_TRANSACTION_ROLLBACK_DURING_COMMIT}},
      {ErrorClass::not_ready, {ER_UNKNOWN_COM_ERROR, ER_RUN_HOOK_ERROR}},
      {ErrorClass::read_only,
       {ER_OPTION_PREVENTS_STATEMENT, ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION, ER_READ_ONLY_MODE,
        ER_INNODB_READ_ONLY}},
      {ErrorClass::connection,
       {ER_SERVER_SHUTDOWN, kMariaDbConnectionKilled, CR_CONNECTION_ERROR, CR_CONN_HOST_ERROR, CR_SERVER_GONE_ERROR,
        CR_SERVER_LOST, CR_SERVER_LOST_EXTENDED, ER_CLIENT_INTERACTION_TIMEOUT}},
      {ErrorClass::crowded, {ER_CON_COUNT_ERROR, ER_TOO_MANY_USER_CONNECTIONS, ER_USER_LIMIT_REACHED}},
      {ErrorClass::exists, {ER_DB_CREATE_EXISTS, ER_TABLE_EXISTS_ERROR, ER_TABLESPACE_EXISTS}},
      {ErrorClass::missing,
       {ER_DB_DROP_EXISTS, ER_BAD_DB_ERROR, ER_UNKNOWN_TABLE, ER_NO_SUCH_TABLE, ER_TABLESPACE_MISSING,
        ER_TABLESPACE_MISSING_WITH_NAME}},
      {ErrorClass::forbidden,
       {ER_HOST_NOT_PRIVILEGED, ER_PLUGIN_IS_NOT_LOADED, ER_DBACCESS_DENIED_ERROR, ER_ACCESS_DENIED_ERROR,
        ER_TABLEACCESS_DENIED_ERROR, ER_COLUMNACCESS_DENIED_ERROR, ER_SPECIFIC_ACCESS_DENIED_ERROR,
        ER_PROCACCESS_DENIED_ERROR, ER_BINLOG_CREATE_ROUTINE_NEED_SUPER, ER_ACCESS_DENIED_NO_PASSWORD_ERROR}},
      {ErrorClass::orphan_directory, {ER_SCHEMA_DIR_EXISTS, ER_SCHEMA_DIR_UNKNOWN}},
      {ErrorClass::storage,
       {1021, ER_GET_ERRNO, ER_RECORD_FILE_FULL, ER_CREATE_FILEGROUP_FAILED, ER_SDI_OPERATION_FAILED,
        ER_DISK_FULL_NOWAIT, ER_SCHEMA_DIR_CREATE_FAILED}},
  };
  const auto found = std::ranges::find_if(kCodes, [&](const auto& entry) { return entry.second.contains(code); });
  return found != kCodes.end() ? found->first : ErrorClass::other;
}

}  // namespace dictstorm
