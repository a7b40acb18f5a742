#include "dictstorm/db/server_info.h"

#include "dictstorm/base/process.h"

namespace dictstorm {

namespace {

constexpr std::string_view kRecorded =
    "'version','version_comment','table_definition_cache','table_open_cache','table_open_cache_instances',"
    "'tablespace_definition_cache','schema_definition_cache','open_files_limit','innodb_open_files','max_connections',"
    "'innodb_buffer_pool_size','innodb_page_size','innodb_file_per_table','innodb_flush_method','innodb_doublewrite',"
    "'innodb_flush_log_at_trx_commit','innodb_redo_log_capacity','innodb_stats_persistent','innodb_log_writer_threads',"
    "'innodb_extend_and_initialize','innodb_adaptive_hash_index','innodb_validate_tablespace_paths','log_bin',"
    "'sync_binlog','gtid_mode','performance_schema','lower_case_table_names','thread_handling','read_only',"
    "'partial_revokes','general_log'";

unsigned version_number(std::string_view version) {
  const auto parts = split(version, '.');
  unsigned number = 0;
  for (std::size_t index = 0; index < 3; ++index) {
    number = number * 100 + (index < parts.size() ? leading_number<unsigned>(parts[index]).value_or(0) : 0);
  }
  return number;
}

std::map<std::string, std::string> read_variables(Connection& connection, std::string_view names) {
  std::map<std::string, std::string> variables;
  for (const Row& row : connection.query(fmt::format("SHOW GLOBAL VARIABLES WHERE Variable_name IN ({})", names))) {
    variables[row.at(0)] = row.at(1);
  }
  return variables;
}

/// A container or a tunnel can show a path that also exists here and belongs to another server.
void locate(Connection& connection, ServerInfo& server) {
  auto place = read_variables(connection, "'hostname','datadir','server_uuid','pid_file'");
  const fs::path folder = place["datadir"];
  const auto identity = try_read(folder / "auto.cnf");
  std::error_code ignored;
  if (place["hostname"] != host_name() || !fs::is_directory(folder, ignored)) return;
  if (identity && !contains(*identity, place["server_uuid"])) return;
  server.data_folder = folder;
  for (const auto& pid :
       {connection.peer_process(), leading_number<int>(try_read(folder / place["pid_file"]).value_or(""))}) {
    const std::string name = pid ? try_read(fmt::format("/proc/{}/comm", *pid)).value_or("") : "";
    if (name.starts_with("mysqld") || name.starts_with("mariadbd")) server.process = pid;
  }
}

}  // namespace

std::string ServerInfo::variable(const std::string& name) const {
  const auto found = variables.find(name);
  return found != variables.end() ? found->second : "";
}

ServerInfo read_server_info(Connection& connection) {
  ServerInfo server{.variables = read_variables(connection, kRecorded)};
  server.version = server.variable("version");
  server.version_number = version_number(server.version);
  server.mariadb = contains(server.version, "MariaDB");
  locate(connection, server);
  return server;
}

void prepare_session(Connection& connection) {
  connection.execute(
      "SET NAMES utf8mb4, sql_mode='NO_ENGINE_SUBSTITUTION', autocommit=1, foreign_key_checks=1, "
      "sql_safe_updates=0, sql_select_limit=18446744073709551615");
}

}  // namespace dictstorm
