#pragma once

#include "dictstorm/mysql/server_info.h"
#include "dictstorm/schema/shape.h"

// What is on the server. Every query names a schema or a prefix: a scan of information_schema takes hours at a
// billion tables.

namespace dictstorm {

/// Tables, views, triggers, routines and events, as far as the account's privileges show them.
void for_each_object(Connection& connection, const std::string& schema,
                     const std::function<void(const SchemaObject&)>& visit);

/// Each trigger's name, and its table's.
std::map<std::string, std::string> triggers_in(Connection& connection, const std::string& schema);

/// Those of a batch's tables that exist, as indexes in their schema.
std::vector<std::uint64_t> existing_tables(Connection& connection, const Shape& shape, const Batch& batch);

/// Those that were made no later than this second of the server's clock, in a session whose time zone is UTC.
std::vector<std::uint64_t> tables_made_by(Connection& connection, const Shape& shape, const Batch& batch,
                                          std::uint64_t unix_time);

/// The indexes, in order, of the schemas and tablespaces that have the dataset's names, whoever made them.
std::vector<std::uint64_t> existing_schemas(Connection& connection, const Shape& shape);
std::vector<std::uint64_t> existing_tablespaces(Connection& connection, const Shape& shape);

bool schema_exists(Connection& connection, const std::string& schema);
bool tablespace_exists(Connection& connection, const std::string& tablespace);

/// A few of the tables in a tablespace, as `schema/table`. Takes DICT_SYS, so it is for error messages only.
std::vector<std::string> tables_in_tablespace(Connection& connection, const std::string& tablespace);

/// Runs a CREATE or DROP DATABASE of a schema that is ours. Removes the empty directory that a crash can leave.
void change_schema(Connection& connection, const ServerInfo& server, const std::string& schema, const std::string& sql);

/// Has the server describe the first schema's tables, and works out made-up values that keep their constraints.
void learn_columns(Connection& connection, Shape& shape);

}  // namespace dictstorm
