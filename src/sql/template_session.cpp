#include "dictstorm/sql/template_session.h"

#include <algorithm>

namespace dictstorm {

namespace {

const std::map<std::string, std::string>& default_settings() {
  static const std::map<std::string, std::string> kDefaults{{"sql_mode", "NO_ENGINE_SUBSTITUTION"},
                                                            {"character_set_client", "utf8mb4"},
                                                            {"collation_connection", "DEFAULT"},
                                                            {"foreign_key_checks", "1"},
                                                            {"time_zone", "DEFAULT"},
                                                            {"explicit_defaults_for_timestamp", "DEFAULT"}};
  return kDefaults;
}

/// Splits at the commas outside parentheses, and drops the leading SET.
std::vector<Tokens> assignments_of(const Tokens& statement) {
  std::vector<Tokens> assignments(1);
  int depth = 0;
  for (std::size_t index = 1; index < statement.size(); ++index) {
    const Token& token = statement[index];
    depth += static_cast<int>(token.is("(")) - static_cast<int>(token.is(")"));
    if (depth == 0 && token.is(",")) {
      assignments.emplace_back();
    } else {
      assignments.back().push_back(token);
    }
  }
  return assignments;
}

struct Variable {
  std::string name;
  bool user = false;
  bool global = false;
  std::size_t end = 0;
};

Variable variable_at(const Tokens& tokens, std::size_t index) {
  Variable variable;
  if (token_at(tokens, index).is("@")) variable.user = !token_at(tokens, ++index).is("@");
  if (token_at(tokens, index).is("@")) ++index;
  if (!variable.user && token_at(tokens, index).is_any({"SESSION", "LOCAL", "GLOBAL", "PERSIST", "PERSIST_ONLY"})) {
    variable.global = !tokens[index].is_any({"SESSION", "LOCAL"});
    if (token_at(tokens, ++index).is(".")) ++index;
  }
  variable.name = to_lower(token_at(tokens, index).value());
  variable.end = index + 1;
  return variable;
}

}  // namespace

TemplateSession::TemplateSession(Dialect dialect) : dialect_(dialect), settings_(default_settings()) {}

std::vector<std::string> TemplateSession::apply(const Tokens& statement) {
  std::vector<std::string> ignored;
  for (const Tokens& assignment : assignments_of(statement)) assign(assignment, ignored);
  return ignored;
}

void TemplateSession::assign(const Tokens& assignment, std::vector<std::string>& ignored) {
  const Token& first = token_at(assignment, 0);
  if (first.is_any({"NAMES", "CHARSET", "CHARACTER"})) {
    set("character_set_client", token_at(assignment, first.is("CHARACTER") ? 2 : 1).value(), first.line);
    const bool collates = token_at(assignment, 2).is("COLLATE");
    set("collation_connection", collates ? token_at(assignment, 3).value() : "DEFAULT", first.line);
    return;
  }
  const Variable target = variable_at(assignment, 0);
  const auto value = evaluate(assignment, target.end + (token_at(assignment, target.end).is(":") ? 2 : 1));
  if (target.user) {
    user_variables_.erase(target.name);
    if (value) user_variables_[target.name] = *value;
  } else if (target.global || !settings_.contains(target.name)) {
    ignored.push_back((target.global ? "SET GLOBAL " : "SET ") + target.name);
  } else if (value) {
    set(target.name, *value, first.line);
  } else {
    throw script_error(first.line, fmt::format("cannot tell what {} is set to; give it a literal value", target.name));
  }
}

std::optional<std::string> TemplateSession::evaluate(const Tokens& tokens, std::size_t from) const {
  if (from + 1 == tokens.size()) return tokens[from].value();
  // HeidiSQL restores with IFNULL(@OLD_X, default).
  const bool wrapped = token_at(tokens, from).is("IFNULL");
  if (wrapped) from += 2;
  if (!token_at(tokens, from).is("@")) return std::nullopt;
  const Variable source = variable_at(tokens, from);
  if (!wrapped && source.end != tokens.size()) return std::nullopt;
  const Values& values = source.user ? user_variables_ : settings_;
  const auto found = values.find(source.name);
  if (found != values.end()) return found->second;
  // The end of a dump restores what its start saved, and that start may have been cut off.
  const bool restores = source.name.starts_with("old_") || source.name.starts_with("saved_");
  return restores ? std::optional<std::string>("DEFAULT") : std::nullopt;
}

void TemplateSession::set(const std::string& name, const std::string& value, std::uint64_t line) {
  const bool plain = std::ranges::all_of(
      to_lower(value), [](char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || contains("_,+-:/ ", {&c, 1}); });
  if (!plain || (name == "sql_mode" && leading_number<int>(value))) {
    throw script_error(line, fmt::format("'{}' is not a value for {}", value, name));
  }
  // In some character sets the second byte of a character can look like a quote or a backslash.
  if (name == "character_set_client" &&
      !is_one_of(value, {"DEFAULT", "utf8", "utf8mb3", "utf8mb4", "latin1", "ascii", "binary"})) {
    throw script_error(line, fmt::format("the character set {} is not supported; dump the schema as utf8mb4", value));
  }
  settings_[name] = equals_ignoring_case(value, "DEFAULT") ? default_settings().at(name) : value;
}

std::vector<std::string> TemplateSession::modes() const {
  std::vector<std::string> modes;
  for (const std::string_view part : split(settings_.at("sql_mode"), ',')) {
    const std::string mode = to_upper(trim(part));
    const bool removed_in_mysql_8 = is_one_of(
        mode, {"NO_AUTO_CREATE_USER", "NO_FIELD_OPTIONS", "NO_KEY_OPTIONS", "NO_TABLE_OPTIONS", "MYSQL323", "MYSQL40"});
    if (is_one_of(mode, {"ORACLE", "POSTGRESQL", "MSSQL", "DB2", "MAXDB"})) {
      modes.insert(modes.end(), {"PIPES_AS_CONCAT", "ANSI_QUOTES", "IGNORE_SPACE"});
    } else if (!mode.empty() && (dialect_.has_old_sql_modes() || !removed_in_mysql_8)) {
      modes.push_back(mode);
    }
  }
  if (assumed_ansi_quotes_) modes.emplace_back("ANSI_QUOTES");
  return modes;
}

Quoting TemplateSession::quoting() const {
  Quoting quoting;
  for (const std::string& mode : modes()) {
    if (mode == "ANSI" || mode == "ANSI_QUOTES") quoting.ansi_quotes = true;
    if (mode == "NO_BACKSLASH_ESCAPES") quoting.backslash_escapes = false;
  }
  return quoting;
}

std::string TemplateSession::sql(bool transcoded) const {
  // The text is sent as UTF-8, whatever the file was. A UTF-8 file that claims latin1 is taken at its word.
  std::string sql = fmt::format("SET NAMES {}, sql_mode='{}', foreign_key_checks={}, default_storage_engine=InnoDB",
                                transcoded ? "utf8mb4" : settings_.at("character_set_client"), fmt::join(modes(), ","),
                                is_one_of(settings_.at("foreign_key_checks"), {"0", "OFF", "FALSE"}) ? 0 : 1);
  if (const std::string& collation = settings_.at("collation_connection"); collation != "DEFAULT") {
    sql += ", collation_connection=" + quote_string(collation);
  }
  const std::string& zone = settings_.at("time_zone");
  sql += ", time_zone=" + (zone == "DEFAULT" ? zone : quote_string(zone));
  if (const std::string& flag = settings_.at("explicit_defaults_for_timestamp"); flag != "DEFAULT") {
    sql += is_one_of(flag, {"0", "OFF", "FALSE"}) ? ", explicit_defaults_for_timestamp=0"
                                                  : ", explicit_defaults_for_timestamp=1";
  }
  return sql;
}

}  // namespace dictstorm
