#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dictstorm/base/names.h"
#include "dictstorm/db/dialect.h"

namespace dictstorm {

enum class ColumnType : std::uint8_t { number, text, date, time, year, choice, json, bit };
constexpr auto names_of(ColumnType) {
  return EnumNames<ColumnType, 8>{{"number", "text", "date", "time", "year", "choice", "json", "bit"}};
}

/// A column that dictstorm can make up values for.
struct Column {
  std::string name;  ///< As written in SQL.
  ColumnType type = ColumnType::number;
  std::uint64_t size = 0;  ///< The largest value of a number, the length of a text.
  bool in_key = false;
  bool auto_increment = false;
};

/// A full-text index is six hidden tables, and a table that has any gets five more.
constexpr std::uint64_t hidden_fulltext_tables(std::uint64_t indexes) { return indexes == 0 ? 0 : 5 + 6 * indexes; }

struct TableModel {
  std::string name;  ///< Empty for the repeated table.
  std::string select_list = "*";
  std::vector<Column> columns;
  bool fillable = false;
  bool has_triggers = false;
  std::string fallback;  ///< Why the table cannot take a shared tablespace, if it cannot.

  // What the disk forecast needs.
  bool innodb = true;
  std::uint64_t column_count = 1;
  std::uint64_t indexes = 1;
  std::uint64_t partitions = 1;
  std::uint64_t fulltext_indexes = 0;
};

enum class ObjectKind : std::uint8_t { table, view, trigger, procedure, function, event };
constexpr auto names_of(ObjectKind) {
  return EnumNames<ObjectKind, 6>{{"table", "view", "trigger", "procedure", "function", "event"}};
}

struct SchemaObject {
  ObjectKind kind = ObjectKind::table;
  std::string name;
};

// Holes in a step's SQL. Input that holds these control characters is refused.
inline constexpr std::string_view kSchemaHole = "\x01";
inline constexpr std::string_view kTableHole = "\x02";
inline constexpr std::string_view kTablespaceHole = "\x03";

struct Step {
  std::string sql;
  std::string session;  ///< The SET statement that `sql` relies on.
  std::uint64_t line = 0;
};

/// What each schema gets: one table repeated as t1, t2, ..., or the objects of a template.
struct Blueprint {
  bool repeated = true;
  std::string source;       ///< The template's file name, or the repeated table's definition.
  std::string fingerprint;  ///< Of a template's statements.
  std::string schema_options;
  std::vector<Step> steps;
  std::vector<TableModel> tables;
  std::vector<SchemaObject> others;  ///< Views, triggers and routines.
  bool has_foreign_keys = false;
  bool columns_known = false;  ///< The server describes the columns once it has made the first schema.
};

}  // namespace dictstorm
