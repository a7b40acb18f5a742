#include "dictstorm/workload/user_statement.h"

#include <algorithm>

#include "dictstorm/sql/sql_script.h"

namespace dictstorm {

namespace {

/// The length of the comment that `sql` starts with, or 0. Hints and version comments are SQL, and do not count.
std::size_t comment_length(std::string_view sql) {
  if (sql.starts_with('#') || sql.starts_with("-- ")) return std::min(sql.find('\n'), sql.size());
  if (!sql.starts_with("/*") || sql.starts_with("/*!") || sql.starts_with("/*+") || sql.starts_with("/*M!")) return 0;
  return std::min(sql.find("*/", 2), sql.size());
}

std::string inside_quotes(std::string_view name, char quote) {
  const std::string escaped = quote == '`' ? std::string(name) : replace_all(name, "\\", "\\\\");
  return replace_all(escaped, {&quote, 1}, std::string(2, quote));
}

}  // namespace

UserStatement::UserStatement(std::string_view sql) : pieces_(1) {
  char quote = 0;
  const auto take = [&](std::string_view placeholder, Hole hole) {
    if (!sql.starts_with(placeholder)) return false;
    sql.remove_prefix(placeholder.size());
    pieces_.back().hole = hole;
    pieces_.back().quote = quote;
    pieces_.emplace_back();
    return true;
  };
  while (!sql.empty()) {
    const bool is_bare = quote != 0 || pieces_.back().text.ends_with('.');
    if (take("{id}", Hole::id) || take("{schema}", Hole::schema) ||
        take("{table}", is_bare ? Hole::table : Hole::qualified_table))
      continue;
    const char c = sql.front();
    const bool escapes = c == '\\' && quote != 0 && quote != '`';
    const std::size_t length = std::clamp<std::size_t>(escapes      ? 2
                                                       : quote == 0 ? comment_length(sql)
                                                                    : 1,
                                                       1, sql.size());
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '\'' || c == '"' || c == '`')) {
      quote = c;
    }
    pieces_.back().text += sql.substr(0, length);
    sql.remove_prefix(length);
  }
}

bool UserStatement::needs_key() const { return std::ranges::count(pieces_, Hole::id, &Piece::hole) > 0; }

void UserStatement::fill(const TableSet& tables, TableId id, std::int64_t key, Operation& out) const {
  for (const auto& [text, hole, quote] : pieces_) {
    out.append(text);
    if (hole == Hole::id) out.append(std::to_string(key));
    if (hole == Hole::schema)
      out.append(quote != 0 ? inside_quotes(tables.schema_name(id.schema), quote)
                            : tables.schema_identifier(id.schema));
    if (hole == Hole::table)
      out.append(quote != 0 ? inside_quotes(tables.table_name(id), quote) : quote_identifier(tables.table_name(id)));
    if (hole == Hole::qualified_table) tables.append_qualified_name(id, out.sql);
    // In a string, the name is only text.
    if (hole == Hole::qualified_table || (hole == Hole::table && (quote == 0 || quote == '`')))
      out.table = tables.index_of(id);
  }
}

void require_harmless_when_read_only(std::string_view sql, const Dialect& dialect) {
  const Tokens tokens = ScriptReader(sql, dialect).next({}).value_or(Tokens{});
  const Token& first = token_at(tokens, 0);
  const bool acts_on_the_server =
      first.is_any({"SET",  "START",  "BEGIN",  "XA",       "PREPARE", "EXECUTE", "FLUSH",     "RESET", "PURGE",
                    "KILL", "STOP",   "CHANGE", "SHUTDOWN", "RESTART", "INSTALL", "UNINSTALL", "CLONE", "BINLOG",
                    "LOCK", "BACKUP", "IF",     "CASE",     "LOOP",    "WHILE",   "REPEAT",    "FOR"}) ||
      (first.is("ALTER") && token_at(tokens, 1).is("INSTANCE"));
  const auto file = std::ranges::adjacent_find(tokens, [](const Token& one, const Token& next) {
    return one.is("INTO") && next.is_any({"OUTFILE", "DUMPFILE"});
  });
  if (!acts_on_the_server && file == tokens.end()) return;
  throw usage_error(
      "--sql: {} can change the server even from a read-only connection\n  With --existing it needs --allow-writes.",
      acts_on_the_server ? to_upper(first.text) : "INTO " + to_upper(std::next(file)->text));
}

}  // namespace dictstorm
