#include "dictstorm/schema/schema_template.h"

#include "dictstorm/base/lists.h"
#include "schema/template_parts.h"
#include "schema/template_session.h"

namespace dictstorm {
namespace {

bool is_ddl(const Token& word) { return word.is_any({"CREATE", "ALTER", "DROP", "RENAME"}); }

/// Whether a string in the statement starts as DDL does.
bool quotes_ddl(const Tokens& tokens) {
  return std::ranges::any_of(tokens, [](const Token& token) {
    const std::string text = token.kind == Token::Kind::string ? std::string(trim(token.value())) : "";
    return is_ddl({Token::Kind::word, text.substr(0, text.find_first_of(" \t\n"))});
  });
}

/// The character set and the collation in a CREATE or ALTER DATABASE.
std::string schema_options_in(const Tokens& tokens) {
  std::string options;
  for (std::size_t index = 2; index < tokens.size(); ++index) {
    if (!tokens[index].is_any({"SET", "CHARSET", "COLLATE"})) continue;
    const std::string value = token_at(tokens, value_at(tokens, index)).value();
    options += fmt::format(" {} {}", tokens[index].is("COLLATE") ? "COLLATE" : "CHARACTER SET", quote_string(value));
  }
  return options;
}

/// The search for a statement's kind passes over the words before it, and nothing may be sent that was not looked at.
void check_words_before(const Tokens& tokens, std::size_t kind_at) {
  for (std::size_t index = 1; index < std::min(kind_at, tokens.size()); ++index) {
    if (!tokens[index].is_any({"OR", "REPLACE", "ALGORITHM", "=", "UNDEFINED", "MERGE", "TEMPTABLE", "SQL", "SECURITY",
                               "DEFINER", "INVOKER", "UNIQUE", "FULLTEXT", "SPATIAL", "AGGREGATE", "IGNORE", "ONLINE"}))
      throw script_error(tokens[index].line, "did not expect '{:.40}' here", tokens[index].text);
  }
}

Error not_understood(const Tokens& tokens) {
  const Token& first = tokens.front();
  Tokens its_line = tokens;
  std::erase_if(its_line, [&](const Token& token) { return token.line != first.line; });
  const bool is_of_a_body =
      first.is_any({"END", "DECLARE", "IF", "ELSE", "ELSEIF", "WHILE", "LOOP", "REPEAT", "UNTIL", "LEAVE", "ITERATE",
                    "RETURN", "OPEN", "FETCH", "CLOSE", "CASE", "WHEN", "SIGNAL"});
  return script_error(first.line, "'{:.70}' is not a statement; {}", printable(join_tokens(its_line)),
                      is_of_a_body ? "if it is part of a trigger or routine, that needs a DELIMITER line"
                                   : "if it is a message that was saved with the dump, delete that line");
}

/// The schema's name in mysqldump's header: `-- Host: localhost    Database: shop`.
std::optional<std::string_view> dumped_schema(std::string_view text) {
  const auto header = text_after(text.substr(0, 1000), "-- Host:");
  const auto rest = header ? text_after(split(*header, '\n').front(), "Database:") : std::nullopt;
  return rest && !trim(*rest).empty() ? std::optional(trim(*rest)) : std::nullopt;
}

class TemplateBuilder {
 public:
  TemplateBuilder(Dialect dialect, Tokens table_options, const std::string& chosen_schema)
      : dialect_(dialect),
        session_(dialect),
        table_options_(std::move(table_options)),
        built_schema_(to_lower(chosen_schema)) {}

  void read(std::string_view bytes, const char* delimiter = ";") {
    const std::string text = normalise_text(bytes);
    was_utf16_ = is_utf16(bytes);
    if (const auto schema = dumped_schema(text)) parsed_.own_schemas.insert(to_lower(*schema));
    ScriptReader reader(text, dialect_, delimiter);
    for (auto statement = reader.next(session_.quoting()); statement && !statement->front().is_any({"exit", "quit"});
         statement = reader.next(session_.quoting())) {
      const std::string schema = schema_made_in(*statement);
      if (!schema.empty() && !includes(schemas_made_, schema)) schemas_made_.push_back(schema);
      if (!is_another_schema(schema)) add(std::move(*statement));
    }
  }

  void add(Tokens tokens) {
    // Statement by statement, because binary data elsewhere in a dump says nothing of how its DDL is encoded.
    transcoded_ = was_utf16_;
    if (is_ddl(tokens.front())) transcoded_ = make_utf8(tokens, session_.quoting()) || transcoded_;
    const Token first = tokens.front();
    const Token kind = token_at(tokens, created_kind_at(tokens));
    refuse_invisible_characters(tokens);
    refuse_hidden_ddl(tokens);
    if (first.is("CREATE") && kind.is("INDEX")) {
      add_index(std::move(tokens));
    } else if (first.is("CREATE") || (first.is("ALTER") && kind.is("VIEW"))) {
      add_create(std::move(tokens));
    } else if (first.is("ALTER") && kind.is("TABLE")) {
      add_alter(std::move(tokens));
    } else if (first.is("ALTER") && kind.is_any({"DATABASE", "SCHEMA"})) {
      alter_schema(tokens);
    } else if (first.is("ALTER") && kind.is_any({"PROCEDURE", "FUNCTION"})) {
      alter_routine(std::move(tokens));
    } else if (first.is("DROP")) {
      add_drop(std::move(tokens));
    } else if (first.is("SET")) {
      for (std::string& ignored : session_.apply(tokens)) skip(first, std::move(ignored));
    } else if (first.is("USE")) {
      current_schema_ = to_lower(token_at(tokens, 1).value());
      skip(first, "USE");
    } else if (first.is("ALTER")) {
      skip(first, to_upper("ALTER " + kind.text));
    } else if (first.is("\\")) {
      skip(first, "client command");
    } else if (is_client_command(first) ||
               first.is_any({"INSERT",    "REPLACE", "UPDATE",  "DELETE",     "LOAD",     "TRUNCATE", "SELECT",
                             "WITH",      "CALL",    "DO",      "LOCK",       "UNLOCK",   "FLUSH",    "GRANT",
                             "REVOKE",    "START",   "BEGIN",   "COMMIT",     "ROLLBACK", "SHOW",     "ANALYZE",
                             "OPTIMIZE",  "REPAIR",  "CHECK",   "DESCRIBE",   "DESC",     "EXPLAIN",  "CHANGE",
                             "STOP",      "RESET",   "PURGE",   "KILL",       "SHUTDOWN", "RESTART",  "INSTALL",
                             "UNINSTALL", "PREPARE", "EXECUTE", "DEALLOCATE", "SAVEPOINT"})) {
      skip(first, to_upper(first.text));
    } else if (first.is("RENAME")) {
      throw script_error(first.line, "RENAME is not supported; create the table under its final name");
    } else {
      throw not_understood(tokens);
    }
  }

  ParsedTemplate finish(const TemplateSource& source) {
    if (source.schema.empty() ? schemas_made_.size() > 1
                              : !schemas_made_.empty() && !includes(schemas_made_, built_schema_))
      throw usage_error("{}", choose_a_schema(schemas_made_));
    if (source.files.size() > 1) parsed_.own_schemas.insert(last_created_schema_);
    Blueprint& blueprint = parsed_.blueprint;
    blueprint.repeated = false;
    const auto own = schemas_.find(built_schema_.empty() ? last_created_schema_ : built_schema_);
    if (own != schemas_.end()) std::tie(blueprint.schema_options, blueprint.schema_line) = own->second;
    definitions_.write_to(parsed_, dialect_);
    std::ranges::stable_sort(parsed_.skipped, {}, &SkippedStatement::line);
    std::string all = blueprint.schema_options;
    for (const Step& step : blueprint.steps) all += step.session + step.sql;
    blueprint.fingerprint = fmt::format("{:016x}", fingerprint(all));
    return std::move(parsed_);
  }

 private:
  void skip(const Token& first, std::string what) { parsed_.skipped.push_back({first.line, std::move(what)}); }

  /// The schema of the object that a CREATE or an ALTER is about, or empty.
  std::string schema_made_in(const Tokens& tokens) const {
    std::size_t at = created_kind_at(tokens);
    if (!tokens.front().is_any({"CREATE", "ALTER"}) ||
        !token_at(tokens, at).is_any({"TABLE", "VIEW", "TRIGGER", "PROCEDURE", "FUNCTION", "INDEX"}))
      return "";
    at = tokens[at].is("INDEX") ? find_word(tokens, at, "ON") + 1 : at + (token_at(tokens, at + 1).is("IF") ? 4 : 1);
    return token_at(tokens, at + 1).is(".") ? to_lower(tokens[at].value()) : current_schema_;
  }

  /// The client would run these, and skipping them would leave a tenant without objects that it should have.
  void refuse_hidden_ddl(const Tokens& tokens) {
    const Token& first = tokens.front();
    if (first.is("source"))
      throw script_error(first.line,
                         "source reads another file, which may make objects too; paste it in, or delete this line");
    if (first.is_any({"SET", "PREPARE", "SELECT", "EXECUTE"}) && quotes_ddl(tokens)) has_quoted_ddl_ = true;
    if (first.is("EXECUTE") && has_quoted_ddl_)
      throw script_error(first.line,
                         "this runs DDL that is put together at run time; load the file once, and give its dump");
    const std::string called = to_lower(bare_name_at(tokens, 1));
    if (first.is("CALL") && procedures_with_ddl_.contains(called))
      throw script_error(first.line, "this calls a procedure that runs DDL; load the file once, and give its dump");
  }

  static Token own_name(const std::string& name, std::uint64_t line) {
    return {Token::Kind::symbol, fmt::format("{}.{}", kSchemaMarker, quote_identifier(name)), line, true};
  }

  /// Takes any schema off the name at `index`, and returns the schema that the name is in, or empty.
  std::string take_schema(Tokens& tokens, std::size_t index) {
    if (token_at(tokens, index).text.starts_with('"') && !tokens[index].is_name()) {
      session_.assume_ansi_quotes();
      for (Token& token : tokens) {
        if (token.text.starts_with('"')) token.kind = Token::Kind::quoted_name;
      }
    }
    if (!token_at(tokens, index + 1).is(".")) return current_schema_;
    std::string schema = to_lower(tokens[index].value());
    tokens.erase(position(tokens, index), position(tokens, index + 2));
    return schema;
  }

  bool is_another_schema(const std::string& schema) const {
    return !schema.empty() && !built_schema_.empty() && schema != built_schema_;
  }

  /// Replaces the possibly qualified name at `index` with one token that names the object in the tenant's schema.
  std::string take_name(Tokens& tokens, std::size_t index) {
    const std::uint64_t line = tokens.front().line;
    const std::string schema = take_schema(tokens, index);
    std::string name = token_at(tokens, index).value();
    if (!token_at(tokens, index).is_name() || name.empty()) throw script_error(line, "expected a name here");
    if (is_another_schema(schema))
      throw script_error(line, "{}.{} is outside the template's schema, so it is refused", schema, name);
    if (!schema.empty()) parsed_.own_schemas.insert(built_schema_ = schema);
    tokens[index] = own_name(name, line);
    return name;
  }

  /// Likewise, for a table that the template has made.
  Definition& take_table(Tokens& tokens, std::size_t index) {
    const std::string name = take_name(tokens, index);
    Definition* table = definitions_.find(ObjectKind::table, name, true);
    if (table == nullptr || table->object.kind != ObjectKind::table)
      throw script_error(tokens.front().line, "{} is not a table that the template creates", name);
    tokens[index] = own_name(table->object.name, tokens.front().line);
    return *table;
  }

  void keep(Definition* definition, Tokens tokens, std::size_t placement_at = 0) {
    for (const Token& token : tokens) {
      const bool ours = token.kind == Token::Kind::symbol && token.text.size() > 1;
      if (token.text.find_first_of(std::string_view("\0\x01\x02\x03", 4), ours ? 1 : 0) != std::string::npos) {
        throw script_error(token.line, "this line holds a control character");
      }
    }
    check_words_before(tokens, created_kind_at(tokens));
    session_.require_known_for(tokens);
    for (const std::string& name : tables_relied_on(tokens)) {
      Definition* other = definitions_.find(ObjectKind::table, name, true);
      if (other != nullptr && other != definition && other->object.kind == ObjectKind::table) other->needed = true;
    }
    definitions_.keep(
        {definition, std::move(tokens), session_.sql(transcoded_), session_.rare_settings(), placement_at});
  }

  /// What is dropped is never made, unless another table's statement relied on it meanwhile.
  void drop(Definition& definition, std::uint64_t line) {
    if (definition.object.kind == ObjectKind::table) {
      const Token word{Token::Kind::word, "DROP", line};
      Tokens tokens{word, {Token::Kind::word, "TABLE", line, true}, own_name(definition.object.name, line)};
      // In whatever order one statement drops a parent and its child, the server allows it.
      TemplateSession unchecked = session_;
      unchecked.apply(first_statement("SET foreign_key_checks=0", dialect_));
      definitions_.keep({&definition, std::move(tokens), unchecked.sql(transcoded_)});
      if (definition.needed) remade_.insert(definition.object.name);
    }
    definitions_.drop(definition);
  }

  void add_drop(Tokens tokens) {
    const Token first = tokens.front();
    const bool is_temporary = token_at(tokens, 1).is("TEMPORARY");
    const Token kind = token_at(tokens, is_temporary ? 2 : 1);
    std::size_t at = is_temporary ? 3 : 2;
    if (token_at(tokens, at).is("IF")) at += 2;
    if (kind.is("INDEX")) {
      drop_index(std::move(tokens));
      return;
    }
    bool took_effect = false;
    if (kind.is_any({"DATABASE", "SCHEMA"})) {
      const std::string schema = to_lower(token_at(tokens, at).value());
      schemas_.erase(schema);
      for (Definition* each : schema == built_schema_ ? definitions_.alive() : std::vector<Definition*>{})
        definitions_.drop(*each);
    }
    for (; kind.is_any({"TABLE", "TABLES", "VIEW", "TRIGGER", "PROCEDURE", "FUNCTION"}) && at < tokens.size();
         at += 2) {
      const ObjectKind wanted = kind.is("TABLES") ? ObjectKind::table : names_of(ObjectKind{}).parse(kind.text);
      const bool is_ours = !is_another_schema(take_schema(tokens, at));
      const std::string name = token_at(tokens, at).value();
      const bool was_temporary = wanted == ObjectKind::table && temporary_.erase(name) > 0;
      Definition* found = is_ours && !is_temporary && !was_temporary ? definitions_.find(wanted, name, false) : nullptr;
      if (found != nullptr && found->object.kind == wanted) {
        drop(*found, first.line);
        took_effect = true;
      }
      if (!token_at(tokens, at + 1).is(",")) break;
    }
    if (!took_effect) skip(first, to_upper("DROP " + kind.text));
  }

  void drop_index(Tokens tokens) {
    const Token first = tokens.front();
    const std::size_t on = find_word(tokens, 2, "ON");
    if (is_another_schema(take_schema(tokens, on + 1)) ||
        definitions_.find(ObjectKind::table, token_at(tokens, on + 1).value(), true) == nullptr) {
      skip(first, "DROP INDEX");
      return;
    }
    // ALGORITHM and LOCK, which may follow, change nothing in an empty table.
    Tokens alter{
        {Token::Kind::word, "ALTER", first.line}, {Token::Kind::word, "TABLE", first.line, true}, tokens[on + 1]};
    alter.insert(alter.end(), tokens.begin(), position(tokens, on));
    alter[3].space_before = true;
    add_alter(std::move(alter));
  }

  /// False if the statement is to be skipped.
  bool check_name_is_free(const SchemaObject& object, const Token& first, bool replaces, bool if_not_exists) {
    Definition* earlier = definitions_.find(object.kind, object.name, false);
    if (earlier == nullptr) return true;
    if (if_not_exists) {
      skip(first, "CREATE ... IF NOT EXISTS of an earlier object");
      return false;
    }
    if (!replaces || earlier->object.kind != object.kind) {
      throw script_error(first.line, "the {} {} exists already, from line {}; drop it first",
                         to_name(earlier->object.kind), object.name, earlier->line);
    }
    drop(*earlier, first.line);
    return true;
  }

  void skip_create(Tokens& tokens, std::size_t kind_at) {
    const Token kind = token_at(tokens, kind_at);
    if (!kind.is_any({"DATABASE", "SCHEMA", "EVENT", "USER", "ROLE", "SERVER", "TABLESPACE", "UNDO", "LOGFILE",
                      "TEMPORARY", "RESOURCE", "REFERENCE", "FUNCTION"})) {
      throw script_error(tokens.front().line, "CREATE {:.40} is not supported", kind.text);
    }
    std::size_t name_at = kind_at + (kind.is("TEMPORARY") ? 2 : 1);
    if (token_at(tokens, name_at).is("IF")) name_at += 3;
    if (kind.is("TEMPORARY")) {
      take_schema(tokens, name_at);
      temporary_.insert(token_at(tokens, name_at).value());
    }
    // Tables that name no character set rely on their schema's.
    if (kind.is_any({"DATABASE", "SCHEMA"})) {
      last_created_schema_ = to_lower(token_at(tokens, name_at).value());
      schemas_.try_emplace(last_created_schema_, schema_options_in(tokens), kind.line);
    }
    skip(tokens.front(), "CREATE " + to_upper(kind.text));
  }

  void add_create(Tokens tokens) {
    std::size_t kind_at = created_kind_at(tokens);
    const Token kind = token_at(tokens, kind_at);
    if (!kind.is_any({"TABLE", "VIEW", "TRIGGER", "PROCEDURE", "FUNCTION"}) ||
        token_at(tokens, tokens.size() - 2).is("SONAME")) {
      skip_create(tokens, kind_at);
      return;
    }
    // The objects belong to whoever creates the dataset; the original definer need not exist.
    if (const std::size_t definer = find_word(tokens, 1, "DEFINER"); definer < kind_at && tokens[definer + 1].is("=")) {
      const std::size_t end = std::min(find_word(tokens, definer + 3, "SQL"), kind_at);
      tokens.erase(position(tokens, definer), position(tokens, end));
      tokens[definer].space_before = true;
      kind_at -= end - definer;
    }
    const bool replaces = tokens[1].is("OR") || tokens[0].is("ALTER");
    if (tokens[0].is("ALTER")) tokens[0].text = "CREATE";
    if (tokens[1].is("OR")) {
      tokens.erase(position(tokens, 1), position(tokens, 3));
      kind_at -= 2;
    }
    const bool if_not_exists = token_at(tokens, kind_at + 1).is("IF");
    if (if_not_exists) tokens.erase(position(tokens, kind_at + 1), position(tokens, kind_at + 4));

    const SchemaObject object{names_of(ObjectKind{}).parse(kind.text), take_name(tokens, kind_at + 1)};
    if (!check_name_is_free(object, tokens.front(), replaces, if_not_exists)) return;
    TableModel model;
    const std::size_t placement_at = kind.is("TABLE") ? check_new_table(tokens, kind_at + 2, model) : 0;
    Definition& definition = definitions_.add(object, kind.line);
    definition.model = model;
    definition.model.name = object.name;
    definition.model.altered = remade_.contains(object.name);
    if (kind.is("TRIGGER"))
      take_table(tokens, find_word(tokens, kind_at + 2, "ON") + 1).triggers.push_back(&definition);
    if (kind.is("PROCEDURE") && (std::any_of(position(tokens, 1), tokens.end(), is_ddl) || quotes_ddl(tokens)))
      procedures_with_ddl_.insert(to_lower(object.name));
    keep(&definition, std::move(tokens), placement_at);
  }

  /// Returns where the TABLESPACE clause goes, or 0 for a copy, which stays where its source is.
  std::size_t check_new_table(Tokens& tokens, std::size_t body, TableModel& model) {
    const std::size_t like = body + (token_at(tokens, body).is("(") ? 1 : 0);
    if (token_at(tokens, like).is("LIKE")) {
      model = take_table(tokens, like + 1).model;
      return 0;
    }
    if (like == body)
      throw script_error(tokens.front().line, "a table needs a list of columns; one made from a query is refused");
    const std::size_t placement_at = past_parentheses(tokens, body);
    const std::size_t options_end = find_word(tokens, placement_at, "PARTITION");
    tokens.insert(position(tokens, options_end), table_options_.begin(), table_options_.end());
    model.column_count = 0;
    model.innodb = equals_ignoring_case(session_.default_engine(), "InnoDB");
    check_table_clauses(tokens, body, model);
    if (!model.innodb && model.fallback.empty()) model.fallback = "ENGINE=" + session_.default_engine();
    return placement_at;
  }

  /// Takes the table that an ALTER TABLE or a CREATE INDEX changes. Null if it is temporary, and the statement skipped.
  Definition* take_altered_table(Tokens& tokens, std::size_t index) {
    if (!temporary_.contains(bare_name_at(tokens, index))) return &take_table(tokens, index);
    skip(tokens.front(), "ALTER of a temporary table");
    return nullptr;
  }

  void add_alter(Tokens tokens) {
    const std::size_t name_at = created_kind_at(tokens) + 1;
    Definition* table = take_altered_table(tokens, name_at);
    if (table == nullptr) return;
    check_table_clauses(tokens, name_at + 1, table->model);
    const bool only_keys = tokens.size() == name_at + 3 && tokens.back().is("KEYS");
    if (only_keys || tokens.size() == name_at + 1) {
      skip(tokens.front(), only_keys ? "ALTER TABLE ... KEYS" : "ALTER TABLE ... TABLESPACE");
      return;
    }
    table->model.altered = true;
    keep(table, std::move(tokens));
  }

  void add_index(Tokens tokens) {
    Definition* table = take_altered_table(tokens, find_word(tokens, 2, "ON") + 1);
    if (table == nullptr) return;
    ++(tokens[1].is("FULLTEXT") ? table->model.fulltext_indexes : table->model.indexes);
    keep(table, std::move(tokens));
  }

  void alter_routine(Tokens tokens) {
    const ObjectKind kind = names_of(ObjectKind{}).parse(token_at(tokens, 1).text);
    const std::string name = take_name(tokens, 2);
    Definition* routine = definitions_.find(kind, name, true);
    if (routine == nullptr)
      throw script_error(tokens.front().line, "{} is not a routine that the template creates", name);
    keep(routine, std::move(tokens));
  }

  void alter_schema(const Tokens& tokens) {
    const Token& first = tokens.front();
    const bool is_named = !token_at(tokens, 2).is_any({"DEFAULT", "CHARACTER", "CHARSET", "COLLATE"});
    const std::string options = schema_options_in(tokens);
    if (options.empty() || (is_named && is_another_schema(to_lower(token_at(tokens, 2).value())))) {
      skip(first, "ALTER DATABASE");
      return;
    }
    keep(nullptr, {{Token::Kind::word, "ALTER DATABASE", first.line},
                   {Token::Kind::symbol, std::string(kSchemaMarker) + options, first.line, true}});
  }

  Dialect dialect_;
  bool was_utf16_ = false;
  bool transcoded_ = false;
  bool has_quoted_ddl_ = false;
  TemplateSession session_;
  Tokens table_options_;
  std::string current_schema_;
  std::string built_schema_;
  std::string last_created_schema_;
  std::vector<std::string> schemas_made_;                                 ///< Those that it makes objects in.
  std::map<std::string, std::pair<std::string, std::uint64_t>> schemas_;  ///< Their options, and the line.
  std::set<std::string> temporary_;
  std::set<std::string> remade_;
  std::set<std::string> procedures_with_ddl_;
  Definitions definitions_;
  ParsedTemplate parsed_;
};

/// Tokens of SQL given in a flag, checked as the options or columns of a table.
Tokens flag_tokens(std::string_view flag, std::string_view text, Dialect dialect) {
  try {
    // A word is put before it, so that it cannot start a statement or a client command of its own.
    const std::string anchored = fmt::format("t {}", text);
    ScriptReader reader(anchored, dialect);
    Tokens tokens = reader.next({}).value_or(Tokens(1));
    tokens.erase(tokens.begin());
    if (reader.next({})) throw script_error(1, "it holds more than one statement");
    Tokens trial(2);
    append_all(trial, tokens);
    TableModel unused;
    check_table_clauses(trial, 2, unused);
    if (trial.size() != tokens.size() + 2) throw script_error(1, "use --layout to choose the tablespace");
    return tokens;
  } catch (const Error& error) {
    throw usage_error("{}: {}", flag, text_after(error.what(), ": ").value_or(error.what()));
  }
}

}  // namespace

ParsedTemplate parse_template(const TemplateSource& source, std::string_view table_options, Dialect dialect) {
  TemplateBuilder builder(dialect, flag_tokens("--table-options", table_options, dialect), source.schema);
  // mydumper writes no DELIMITER. Inside a routine, it puts a space between each semicolon and the line's end.
  for (const auto& file : source.files)
    file.first.empty() ? builder.read(file.second) : with_place(file.first, [&] { builder.read(file.second, ";\n"); });
  return builder.finish(source);
}

Blueprint repeated_table(std::string_view columns, std::string_view table_options, Dialect dialect) {
  constexpr std::string_view kSysbenchColumns =
      "id INT NOT NULL AUTO_INCREMENT, k INT NOT NULL DEFAULT 0, c CHAR(120) NOT NULL DEFAULT '', pad CHAR(60) NOT "
      "NULL DEFAULT '', PRIMARY KEY (id), KEY k (k)";
  const std::string list = join_tokens(
      flag_tokens("--columns", fmt::format("({}\n)", columns.empty() ? kSysbenchColumns : columns), dialect));
  Blueprint blueprint = parse_template("CREATE TABLE t " + list, table_options, dialect).blueprint;
  if (blueprint.has_foreign_keys) throw usage_error("--columns: foreign keys need a --template");

  std::string& sql = blueprint.steps.front().sql;
  sql = fmt::format("CREATE TABLE IF NOT EXISTS {}.{}{}", kSchemaMarker, kTableMarker,
                    text_after(sql, "`t`").value_or(""));
  blueprint.repeated = true;
  blueprint.source = trim(fmt::format(
      "{} {}", columns.empty() ? "sysbench's table" : fmt::format("({})", trim(columns)), trim(table_options)));
  TableModel& model = blueprint.tables.front();
  model.name.clear();
  if (columns.empty()) {
    constexpr std::uint64_t kLargestInt = 2'147'483'647;
    model.select_list = "c";
    model.columns = {{"id", ColumnType::number, kLargestInt, true, true},
                     {"k", ColumnType::number, kLargestInt},
                     {"c", ColumnType::text, 120},
                     {"pad", ColumnType::text, 60}};
    model.fillable = blueprint.columns_known = blueprint.constraints_known = true;
  }
  return blueprint;
}

}  // namespace dictstorm
