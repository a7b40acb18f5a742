#include "dictstorm/sql/schema_template.h"

#include <algorithm>
#include <map>

#include "dictstorm/base/encoding.h"
#include "dictstorm/sql/table_clauses.h"
#include "dictstorm/sql/template_names.h"
#include "dictstorm/sql/template_session.h"

namespace dictstorm {

namespace {

constexpr std::size_t kMostObjects = 20'000;

/// A statement that will be sent, and the object that it makes or changes.
struct Kept {
  SchemaObject object;
  Tokens tokens;
  std::string session;
  std::size_t placement_at = 0;  ///< Where a CREATE TABLE takes its TABLESPACE clause.
  std::string trigger_table;
};

auto position(Tokens& tokens, std::size_t index) {
  return tokens.begin() + static_cast<std::ptrdiff_t>(std::min(index, tokens.size()));
}

std::size_t find_word(const Tokens& tokens, std::size_t from, std::string_view word) {
  while (from < tokens.size() && !tokens[from].is(word)) ++from;
  return from;
}

bool shares_namespace(ObjectKind left, ObjectKind right) {
  const auto is_relation = [](ObjectKind kind) { return kind == ObjectKind::table || kind == ObjectKind::view; };
  return left == right || (is_relation(left) && is_relation(right));
}

class TemplateBuilder {
 public:
  TemplateBuilder(Dialect dialect, bool was_utf16, Tokens table_options)
      : dialect_(dialect), was_utf16_(was_utf16), session_(dialect), table_options_(std::move(table_options)) {}

  Quoting quoting() const { return session_.quoting(); }
  void note_own_schema(std::string_view name) { names_.own_schemas.insert(to_lower(name)); }

  void add(Tokens tokens) {
    const Token first = tokens.front();
    // Statement by statement, because binary data elsewhere in a dump says nothing of how its DDL is encoded.
    transcoded_ = was_utf16_;
    if (first.is_any({"CREATE", "ALTER"})) {
      for (Token& token : tokens) transcoded_ = make_utf8(token.text) || transcoded_;
    }
    if (first.is("CREATE")) {
      add_create(std::move(tokens));
    } else if (first.is("ALTER") && token_at(tokens, created_kind_at(tokens)).is("TABLE")) {
      add_alter(std::move(tokens));
    } else if (first.is("ALTER") && token_at(tokens, created_kind_at(tokens)).is("VIEW")) {
      tokens.front().text = "CREATE";
      add_create(std::move(tokens));
    } else if (first.is("SET")) {
      for (std::string& ignored : session_.apply(tokens)) skip(first, std::move(ignored));
    } else if (first.is("USE")) {
      current_schema_ = to_lower(token_at(tokens, 1).value());
      skip(first, "USE");
    } else if (first.is("DROP") && token_at(tokens, 1).is("INDEX") && tokens.size() == 5 &&
               models_.contains(tokens[4].value())) {
      // A later CREATE INDEX of the same name depends on it.
      const Token word{Token::Kind::word, "ALTER", first.line, true};
      Tokens alter{word, word, tokens[4], tokens[0], tokens[1], tokens[2]};
      alter[1].text = "TABLE";
      alter[3].space_before = true;
      add_alter(std::move(alter));
    } else if (first.is_any({"DROP", "ALTER"})) {
      skip(first, to_upper(first.text + " " + token_at(tokens, 1).text));
    } else if (first.is_any({"INSERT",    "REPLACE", "UPDATE",  "DELETE",     "LOAD",      "TRUNCATE", "SELECT",
                             "WITH",      "CALL",    "DO",      "LOCK",       "UNLOCK",    "FLUSH",    "GRANT",
                             "REVOKE",    "START",   "BEGIN",   "COMMIT",     "ROLLBACK",  "SHOW",     "ANALYZE",
                             "OPTIMIZE",  "REPAIR",  "CHECK",   "DESCRIBE",   "DESC",      "EXPLAIN",  "CHANGE",
                             "STOP",      "RESET",   "PURGE",   "KILL",       "SHUTDOWN",  "RESTART",  "INSTALL",
                             "UNINSTALL", "PREPARE", "EXECUTE", "DEALLOCATE", "SAVEPOINT", "source",   "system",
                             "tee",       "notee",   "pager",   "prompt",     "charset",   "connect",  "warnings",
                             "nowarning", "status",  "exit",    "quit"})) {
      skip(first, to_upper(first.text));
    } else if (first.is("\\")) {
      skip(first, "client command");
    } else if (first.is("RENAME")) {
      throw script_error(first.line, "RENAME is not supported; create the table under its final name");
    } else {
      throw script_error(first.line,
                         fmt::format("cannot tell what a statement that starts with '{:.40}' does; if it is part "
                                     "of a trigger or routine, that needs a DELIMITER line",
                                     first.text));
    }
  }

  ParsedTemplate finish() {
    if (models_.empty()) throw usage_error("there is no CREATE TABLE in it");
    Blueprint& blueprint = parsed_.blueprint;
    blueprint.repeated = false;
    for (const SchemaObject& object : names_.objects) {
      if (object.kind == ObjectKind::table) {
        TableModel& model = blueprint.tables.emplace_back(models_.at(object.name));
        model.has_triggers = std::ranges::count(kept_, object.name, &Kept::trigger_table) > 0;
      } else {
        blueprint.others.push_back(object);
      }
    }
    for (Kept& kept : kept_) {
      if (kept.object.kind != ObjectKind::view) add_step(kept);
    }
    add_views_in_dependency_order();
    parsed_.inferred_schema = names_.inferred_schema;
    std::string all = blueprint.schema_options;
    for (const Step& step : blueprint.steps) all += step.session + step.sql;
    blueprint.fingerprint = fmt::format("{:016x}", fingerprint(all));
    return std::move(parsed_);
  }

 private:
  void skip(const Token& first, std::string what) { parsed_.skipped.push_back({first.line, std::move(what)}); }

  /// Replaces the possibly qualified name at `index` with one token that names the object in the tenant's schema.
  std::string take_name(Tokens& tokens, std::size_t index, bool must_exist) {
    const std::uint64_t line = tokens.front().line;
    if (token_at(tokens, index).text.starts_with('"') && !tokens[index].is_name()) {
      session_.assume_ansi_quotes();
      for (Token& token : tokens) {
        if (token.text.starts_with('"')) token.kind = Token::Kind::quoted_name;
      }
    }
    std::string schema = current_schema_;
    if (token_at(tokens, index + 1).is(".")) {
      schema = to_lower(tokens[index].value());
      tokens.erase(position(tokens, index), position(tokens, index + 2));
    }
    std::string name = token_at(tokens, index).value();
    if (!token_at(tokens, index).is_name() || name.empty()) throw script_error(line, "expected a name here");
    if (must_exist) {
      const SchemaObject* table = names_.find_relation(name);
      if (table == nullptr || table->kind != ObjectKind::table) {
        throw script_error(line, fmt::format("{} is not a table that the template creates", name));
      }
      name = table->name;
    }
    if (!schema.empty()) {
      if (built_schema_.empty()) built_schema_ = schema;
      if (schema != built_schema_) {
        throw script_error(line, fmt::format("this is for the schema {}, and earlier statements are for {}; a template "
                                             "holds one schema",
                                             schema, built_schema_));
      }
      note_own_schema(schema);
    }
    tokens[index] = {Token::Kind::symbol, fmt::format("{}.{}", kSchemaHole, quote_identifier(name)), line, true};
    return name;
  }

  /// A later definition replaces an earlier one, as with the placeholders that mysqldump writes for views.
  void define(const SchemaObject& object, std::uint64_t line) {
    const auto same = [&](const SchemaObject& other) {
      return other.name == object.name && shares_namespace(other.kind, object.kind);
    };
    if (std::erase_if(names_.objects, same) > 0) {
      for (const Kept& kept : kept_) {
        if (same(kept.object)) skip(kept.tokens.front(), "definition that a later one replaces");
      }
      std::erase_if(kept_, [&](const Kept& kept) { return same(kept.object); });
      if (shares_namespace(object.kind, ObjectKind::table)) models_.erase(object.name);
    }
    if (names_.objects.size() == kMostObjects)
      throw script_error(line, fmt::format("a template holds at most {} objects", kMostObjects));
    names_.objects.push_back(object);
  }

  void keep(Kept kept) {
    for (const Token& token : kept.tokens) {
      const bool ours = token.kind == Token::Kind::symbol && token.text.size() > 1;
      if (token.text.find_first_of(std::string_view("\0\x01\x02\x03", 4), ours ? 1 : 0) != std::string::npos) {
        throw script_error(token.line, "this line holds a control character");
      }
      if (token.is("REFERENCES")) parsed_.blueprint.has_foreign_keys = true;
    }
    kept.session = session_.sql(transcoded_);
    kept_.push_back(std::move(kept));
  }

  void add_create(Tokens tokens) {
    std::size_t kind_at = created_kind_at(tokens);
    const Token kind = token_at(tokens, kind_at);
    if (kind.is("INDEX")) {
      add_index(std::move(tokens));
      return;
    }
    if (kind.is_any({"DATABASE", "SCHEMA"})) note_schema_options(tokens);
    if (!kind.is_any({"TABLE", "VIEW", "TRIGGER", "PROCEDURE", "FUNCTION"}) ||
        token_at(tokens, tokens.size() - 2).is("SONAME")) {
      if (!kind.is_any({"DATABASE", "SCHEMA", "EVENT", "USER", "ROLE", "SERVER", "TABLESPACE", "UNDO", "LOGFILE",
                        "TEMPORARY", "RESOURCE", "REFERENCE", "FUNCTION"})) {
        throw script_error(tokens.front().line, fmt::format("CREATE {:.40} is not supported", kind.text));
      }
      skip(tokens.front(), "CREATE " + to_upper(kind.text));
      return;
    }
    // The objects belong to whoever creates the dataset; the original definer need not exist.
    if (const std::size_t definer = find_word(tokens, 1, "DEFINER"); definer < kind_at && tokens[definer + 1].is("=")) {
      const std::size_t end = std::min(find_word(tokens, definer + 3, "SQL"), kind_at);
      tokens.erase(position(tokens, definer), position(tokens, end));
      tokens[definer].space_before = true;
      kind_at -= end - definer;
    }
    if (tokens[1].is("OR")) {
      tokens.erase(position(tokens, 1), position(tokens, 3));
      kind_at -= 2;
    }
    const bool if_not_exists = token_at(tokens, kind_at + 1).is("IF");
    if (if_not_exists) tokens.erase(position(tokens, kind_at + 1), position(tokens, kind_at + 4));

    Kept kept{.object = {names_of(ObjectKind{}).parse(kind.text), take_name(tokens, kind_at + 1, false)}};
    if (if_not_exists && kind.is("TABLE") && models_.contains(kept.object.name)) {
      skip(tokens.front(), "CREATE TABLE IF NOT EXISTS of an earlier table");
      return;
    }
    define(kept.object, kind.line);
    if (kind.is("TABLE")) kept.placement_at = vet_new_table(tokens, kind_at + 2, kept.object.name);
    if (kind.is("TRIGGER")) kept.trigger_table = take_name(tokens, find_word(tokens, kind_at + 2, "ON") + 1, true);
    kept.tokens = std::move(tokens);
    keep(std::move(kept));
  }

  /// Returns where the TABLESPACE clause goes, or 0 for a copy, which stays where its source is.
  std::size_t vet_new_table(Tokens& tokens, std::size_t body, const std::string& name) {
    const std::size_t like = body + (token_at(tokens, body).is("(") ? 1 : 0);
    TableModel model{.column_count = 0};
    std::size_t placement_at = 0;
    if (token_at(tokens, like).is("LIKE")) {
      const auto source = models_.find(take_name(tokens, like + 1, true));
      if (source == models_.end()) throw script_error(tokens.front().line, "a table cannot be LIKE itself");
      model = source->second;
    } else {
      if (like == body)
        throw script_error(tokens.front().line, "a table needs a list of columns; one made from a query is refused");
      placement_at = past_parentheses(tokens, body);
      const std::size_t options_end = find_word(tokens, placement_at, "PARTITION");
      tokens.insert(position(tokens, options_end), table_options_.begin(), table_options_.end());
      vet_table_clauses(tokens, body, model);
    }
    model.name = name;
    models_[name] = model;
    return placement_at;
  }

  void add_alter(Tokens tokens) {
    const std::size_t name_at = created_kind_at(tokens) + 1;
    const std::string name = take_name(tokens, name_at, true);
    vet_table_clauses(tokens, name_at + 1, models_.at(name));
    const bool only_keys = tokens.size() == name_at + 3 && tokens.back().is("KEYS");
    if (only_keys || tokens.size() == name_at + 1) {
      skip(tokens.front(), only_keys ? "ALTER TABLE ... KEYS" : "ALTER TABLE ... TABLESPACE");
      return;
    }
    keep({.object = {ObjectKind::table, name}, .tokens = std::move(tokens)});
  }

  void add_index(Tokens tokens) {
    const std::string name = take_name(tokens, find_word(tokens, 2, "ON") + 1, true);
    TableModel& model = models_.at(name);
    ++(tokens[1].is("FULLTEXT") ? model.fulltext_indexes : model.indexes);
    keep({.object = {ObjectKind::table, name}, .tokens = std::move(tokens)});
  }

  /// Tables that name no character set rely on their schema's.
  void note_schema_options(const Tokens& tokens) {
    std::string options;
    for (std::size_t index = 3; index < tokens.size(); ++index) {
      if (!tokens[index].is_any({"SET", "CHARSET", "COLLATE"})) continue;
      const std::string value = token_at(tokens, index + (token_at(tokens, index + 1).is("=") ? 2 : 1)).value();
      options += fmt::format(" {} {}", tokens[index].is("COLLATE") ? "COLLATE" : "CHARACTER SET", quote_string(value));
    }
    parsed_.blueprint.schema_options = options;
  }

  void add_step(Kept& kept) {
    const bool is_program = !shares_namespace(kept.object.kind, ObjectKind::table);
    retarget_names(kept.tokens, names_, is_program);
    if (kept.placement_at != 0) {
      const std::string clause = placement_clause(models_.at(kept.object.name), dialect_);
      if (kept.placement_at < kept.tokens.size()) kept.tokens[kept.placement_at].space_before = true;
      kept.tokens.insert(position(kept.tokens, kept.placement_at), {Token::Kind::symbol, clause, 0, !clause.empty()});
    }
    parsed_.blueprint.steps.push_back({join_tokens(kept.tokens), kept.session, kept.tokens.front().line});
  }

  /// With the placeholders gone, a view must follow the views that it reads.
  void add_views_in_dependency_order() {
    std::map<std::string, Kept*> waiting;
    for (Kept& kept : kept_) {
      if (kept.object.kind == ObjectKind::view) waiting[kept.object.name] = &kept;
    }
    while (!waiting.empty()) {
      auto ready = std::ranges::find_if(waiting, [&](const auto& view) {
        const Tokens& tokens = view.second->tokens;
        const std::vector<bool> is_table = table_positions(tokens);
        for (std::size_t index = 0; index < tokens.size(); ++index) {
          if (!is_table[index]) continue;
          const std::string name = token_at(tokens, index + (token_at(tokens, index + 1).is(".") ? 2 : 0)).value();
          if (name != view.first && waiting.contains(name)) return false;
        }
        return true;
      });
      // A cycle is for the server to refuse.
      if (ready == waiting.end())
        ready = std::ranges::min_element(waiting, {}, [](const auto& view) { return view.second; });
      add_step(*ready->second);
      waiting.erase(ready);
    }
  }

  Dialect dialect_;
  bool was_utf16_;
  bool transcoded_ = false;
  TemplateSession session_;
  Tokens table_options_;
  std::string current_schema_;
  std::string built_schema_;
  TemplateNames names_;
  std::map<std::string, TableModel> models_;
  std::vector<Kept> kept_;
  ParsedTemplate parsed_;
};

/// Tokens of SQL given in a flag, vetted as the options or columns of a table.
Tokens flag_tokens(std::string_view flag, std::string_view text, Dialect dialect) {
  try {
    // Behind a word, so that it cannot start a statement or a client command of its own.
    const std::string anchored = fmt::format("t {}", text);
    ScriptReader reader(anchored, dialect);
    Tokens tokens = reader.next({}).value_or(Tokens(1));
    tokens.erase(tokens.begin());
    if (reader.next({})) throw script_error(1, "it holds more than one statement");
    Tokens trial(2);
    trial.insert(trial.end(), tokens.begin(), tokens.end());
    TableModel unused;
    vet_table_clauses(trial, 2, unused);
    if (trial.size() != tokens.size() + 2) throw script_error(1, "use --layout to choose the tablespace");
    return tokens;
  } catch (const Error& error) {
    throw usage_error("{}: {}", flag, text_after(error.what(), ": ").value_or(error.what()));
  }
}

/// The schema's name in mysqldump's header: `-- Host: localhost    Database: shop`.
std::optional<std::string_view> dumped_schema(std::string_view text) {
  const auto header = text_after(text.substr(0, 1000), "-- Host:");
  const auto rest = header ? text_after(split(*header, '\n').front(), "Database:") : std::nullopt;
  return rest && !trim(*rest).empty() ? std::optional(trim(*rest)) : std::nullopt;
}

}  // namespace

ParsedTemplate parse_template(std::string_view bytes, std::string_view table_options, Dialect dialect) {
  const std::string text = normalise_text(bytes);
  TemplateBuilder builder(dialect, is_utf16(bytes), flag_tokens("--table-options", table_options, dialect));
  if (const auto schema = dumped_schema(text)) builder.note_own_schema(*schema);
  ScriptReader reader(text, dialect);
  while (auto statement = reader.next(builder.quoting())) builder.add(std::move(*statement));
  return builder.finish();
}

Blueprint repeated_table(std::string_view columns, std::string_view table_options, Dialect dialect) {
  constexpr std::string_view kSysbenchColumns =
      "id INT NOT NULL AUTO_INCREMENT, k INT NOT NULL DEFAULT 0, c CHAR(120) NOT NULL DEFAULT '', "
      "pad CHAR(60) NOT NULL DEFAULT '', PRIMARY KEY (id), KEY k (k)";
  const std::string list = join_tokens(
      flag_tokens("--columns", fmt::format("({}\n)", columns.empty() ? kSysbenchColumns : columns), dialect));
  Blueprint blueprint = parse_template("CREATE TABLE t " + list, table_options, dialect).blueprint;
  if (blueprint.has_foreign_keys) throw usage_error("--columns: foreign keys need a --template");

  std::string& sql = blueprint.steps.front().sql;
  sql = fmt::format("CREATE TABLE IF NOT EXISTS {}.{}{}", kSchemaHole, kTableHole, text_after(sql, "`t`").value_or(""));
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
    model.fillable = blueprint.columns_known = true;
  }
  return blueprint;
}

}  // namespace dictstorm
