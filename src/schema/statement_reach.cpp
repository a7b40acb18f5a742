#include "dictstorm/schema/statement_reach.h"

#include "dictstorm/base/lists.h"
#include "dictstorm/base/text.h"

namespace dictstorm {
namespace {

constexpr std::string_view kHarmlessWords =
    // Keywords
    "all and any as between by case columns default distinct div do else elseif escape exists except explain from "
    "group having if in index intersect interval is join key lateral like limit match against mod not of on or over "
    "partition regexp return rlike rollup row select set some straight_join then union until using value values when "
    "where while xor "
    // Types
    "bigint binary bit char character dec decimal double enum float int integer mediumint nchar numeric smallint "
    "tinyint varbinary varchar datetime "
    // Aggregates and windows
    "avg bit_and bit_or bit_xor count cume_dist dense_rank first_value group_concat grouping lag last_value lead max "
    "min nth_value ntile percent_rank rank row_number std stddev stddev_pop stddev_samp sum var_pop var_samp variance "
    // Control and named locks
    "any_value benchmark cast coalesce convert greatest ifnull isnull least name_const nullif sleep get_lock "
    "release_lock is_free_lock is_used_lock "
    // The session
    "charset coercibility collation connection_id current_role current_user database found_rows last_insert_id "
    "row_count schema session_user system_user user version "
    // Numbers
    "abs acos asin atan atan2 bit_count ceil ceiling conv cos cot crc32 degrees exp floor ln log log10 log2 pi pow "
    "power radians rand round sign sin sqrt tan truncate "
    // Strings
    "ascii bin bit_length char_length character_length concat concat_ws elt export_set field find_in_set format "
    "from_base64 hex insert instr lcase left length locate lower lpad ltrim make_set mid oct octet_length ord position "
    "quote regexp_instr regexp_like regexp_replace regexp_substr repeat replace reverse right rpad rtrim soundex space "
    "strcmp substr substring substring_index to_base64 trim ucase unhex upper weight_string extractvalue updatexml "
    "format_bytes format_pico_time "
    // Dates and times
    "adddate addtime convert_tz curdate current_date current_time current_timestamp curtime date date_add date_format "
    "date_sub datediff day dayname dayofmonth dayofweek dayofyear extract from_days from_unixtime get_format hour "
    "last_day localtime localtimestamp makedate maketime microsecond minute month monthname now period_add period_diff "
    "quarter sec_to_time second str_to_date subdate subtime sysdate time time_format time_to_sec timediff timestamp "
    "timestampadd timestampdiff to_days to_seconds unix_timestamp utc_date utc_time utc_timestamp week weekday "
    "weekofyear year yearweek "
    // Hashes and identifiers
    "aes_decrypt aes_encrypt compress md5 random_bytes sha sha1 sha2 uncompress uncompressed_length bin_to_uuid "
    "is_uuid uuid uuid_short uuid_to_bin inet_aton inet_ntoa inet6_aton inet6_ntoa is_ipv4 is_ipv6 "
    // JSON
    "json_array json_array_append json_array_insert json_arrayagg json_contains json_contains_path json_depth "
    "json_extract json_insert json_keys json_length json_merge json_merge_patch json_merge_preserve json_object "
    "json_objectagg json_overlaps json_pretty json_query json_quote json_remove json_replace json_schema_valid "
    "json_search json_set json_table json_type json_unquote json_valid json_value "
    // Geometry
    "linestring point polygon mbrcontains mbrintersects mbrwithin st_area st_asbinary st_asgeojson st_astext st_buffer "
    "st_centroid st_contains st_distance st_distance_sphere st_geomfromgeojson st_geomfromtext st_geomfromwkb "
    "st_intersects st_latitude st_length st_longitude st_pointfromtext st_srid st_within st_x st_y ";

/// Whether a word before an opening parenthesis is a keyword, a type, or a built-in function that changes nothing.
bool is_harmless_before_parenthesis(std::string_view word) {
  static const std::vector<std::string_view> kWords = split(trim(kHarmlessWords), ' ');
  return includes(kWords, to_lower(word));
}

/// With ANSI_QUOTES, text in double quotes is a name.
bool can_be_a_name(const Token& token) { return token.is_name() || token.text.starts_with('"'); }

/// Where the statement starts after the labels, conditions and handlers that a routine's body can put before it.
std::size_t past_block_syntax(const Tokens& tokens) {
  for (std::size_t index = 0;;) {
    const Token& token = token_at(tokens, index);
    if (token.is_name() && token_at(tokens, index + 1).is(":")) {
      index += 2;
    } else if (token.is_any({"BEGIN", "WORK", "LOOP", "REPEAT", "ELSE"})) {
      ++index;
    } else if (token.is_any({"IF", "ELSEIF", "CASE", "WHEN", "WHILE"})) {
      index = find_outer(tokens, index + 1, {"THEN", "DO"}) + 1;
    } else if (token.is("DECLARE") && token_at(tokens, index + 2).is("HANDLER")) {
      for (index += 3; token_at(tokens, index).is_any({"FOR", ","}); ++index) {
        while (token_at(tokens, ++index).is_any({"NOT", "SQLSTATE", "VALUE"})) continue;
      }
    } else {
      return std::min(index, tokens.size());
    }
  }
}

/// Whether each assignment of a SET has the form of one to a user, local or session variable.
bool sets_only_the_session(const Tokens& tokens) {
  if (token_at(tokens, token_at(tokens, 1).is_any({"SESSION", "LOCAL"}) ? 2 : 1).is("TRANSACTION")) return true;
  for (std::size_t index = 0; index < tokens.size(); index = find_outer(tokens, index, {","})) {
    if (token_at(tokens, ++index).is_any({"NAMES", "CHARACTER", "CHARSET"})) continue;
    while (token_at(tokens, index).is("@")) ++index;
    if (token_at(tokens, index).is_any({"SESSION", "LOCAL", "NEW"}) && !token_at(tokens, index + 1).is_any({"=", ":"}))
      index += token_at(tokens, index + 1).is(".") ? 2 : 1;
    // These two have that form too, and their effect outlasts the session.
    const bool lasts = is_one_of(token_at(tokens, index).value(), {"PASSWORD", "gtid_next"}) && !tokens[1].is("@");
    if (lasts || !token_at(tokens, index + 1).is_any({"=", ":"})) return false;
  }
  return true;
}

enum class Effect : std::uint8_t { reads, writes_rows, changes_tables, unknown };

Effect effect_of(const Tokens& tokens) {
  const Token& first = tokens.front();
  const auto has_outer = [&](std::initializer_list<std::string_view> words) {
    return find_outer(tokens, 0, words) < tokens.size();
  };
  if (first.is_any({"SET", "START"})) {
    if (first.is("SET") ? !sets_only_the_session(tokens) : !token_at(tokens, 1).is("TRANSACTION"))
      return Effect::unknown;
    const bool allows_writes = std::ranges::any_of(
        tokens, [](const Token& token) { return token.is("WRITE") || to_lower(token.value()).ends_with("read_only"); });
    return allows_writes ? Effect::writes_rows : Effect::reads;
  }
  // These two can stand before a statement that writes.
  if (first.is("WITH") || (first.is_any({"EXPLAIN", "DESCRIBE", "DESC"}) && has_outer({"ANALYZE"})))
    return token_at(tokens, find_outer(tokens, 0, {"SELECT", "UPDATE", "DELETE", "INSERT", "REPLACE"}))
                   .is_any({"UPDATE", "DELETE", "INSERT", "REPLACE"})
               ? Effect::writes_rows
               : Effect::reads;
  if (first.is_any({"SELECT", "TABLE",   "VALUES",   "(",        "SHOW",   "EXPLAIN",  "DESCRIBE",  "DESC",
                    "DO",     "CALL",    "CHECKSUM", "USE",      "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE",
                    "UNLOCK", "DECLARE", "END",      "UNTIL",    "RETURN", "LEAVE",    "ITERATE",   "OPEN",
                    "FETCH",  "CLOSE",   "SIGNAL",   "RESIGNAL", "GET"}))
    return Effect::reads;
  if (first.is_any({"INSERT", "REPLACE", "UPDATE", "DELETE"})) return Effect::writes_rows;
  std::size_t kind = 1;
  while (token_at(tokens, kind)
             .is_any({"TEMPORARY", "UNIQUE", "FULLTEXT", "SPATIAL", "ONLINE", "IGNORE", "LOCAL", "NO_WRITE_TO_BINLOG"}))
    ++kind;
  // Without a table's name, FLUSH TABLES is about all of them.
  const bool names_tables = token_at(tokens, kind).is_any({"TABLE", "TABLES", "INDEX"}) && kind + 1 < tokens.size() &&
                            !tokens[kind + 1].is("WITH");
  return first.is("TRUNCATE") || (names_tables && first.is_any({"CREATE", "ALTER", "DROP", "RENAME", "ANALYZE",
                                                                "OPTIMIZE", "CHECK", "REPAIR", "LOCK", "FLUSH"}))
             ? Effect::changes_tables
             : Effect::unknown;
}

/// The name that ends at `index`. Of `a.b.c` it is the table, `a.b`.
QualifiedName name_ending_at(const Tokens& tokens, std::size_t index) {
  const bool is_qualified = token_at(tokens, index - 1).is(".") && can_be_a_name(token_at(tokens, index - 2));
  if (is_qualified && token_at(tokens, index - 3).is(".")) return name_ending_at(tokens, index - 2);
  return {is_qualified ? tokens[index - 2].value() : "", tokens[index].value()};
}

/// For each token, whether it is in the part of a writing statement that says what is changed. The rest is a query.
std::vector<bool> written_part(const Tokens& tokens) {
  const bool inserts = tokens.front().is_any({"INSERT", "REPLACE"});
  const std::size_t end = tokens.front().is_any({"SET", "START"}) ? 0
                          : inserts ? find_outer(tokens, 1, {"(", "VALUES", "VALUE", "SET", "SELECT", "TABLE", "WITH"})
                                    : find_outer(tokens, 1, {"SELECT"});
  std::vector<bool> part(tokens.size());
  for (std::size_t index = 0; index < end; ++index) {
    if (tokens[index].is("(") && token_at(tokens, index + 1).is_any({"SELECT", "WITH"})) {
      index = closing_at(tokens, index);
    } else {
      part[index] = true;
    }
  }
  return part;
}

/// Whether the name at `index` is called. A table, an alias and a WITH query can have a list of columns instead.
bool is_called(const Tokens& tokens, std::size_t index) {
  if (!token_at(tokens, index + 1).is("(")) return false;
  if (token_at(tokens, index - 1).is(".")) return true;
  const std::size_t close = closing_at(tokens, index + 1);
  return !token_at(tokens, index - 1).is("AS") &&
         !(token_at(tokens, close + 1).is("AS") && token_at(tokens, close + 2).is("(")) &&
         !(tokens[index].kind == Token::Kind::word && is_harmless_before_parenthesis(tokens[index].text));
}

void add_statement(const Tokens& tokens, Effect effect, Reach& reach) {
  const bool writes = effect == Effect::writes_rows || effect == Effect::changes_tables;
  const auto note = [](std::string& first, std::string_view what) {
    if (first.empty()) first = to_upper(what);
  };
  if (effect == Effect::unknown) note(reach.unknown, join_tokens(slice(tokens, 0, 2)));
  if (writes) note(reach.write, tokens.front().text);
  const std::vector<bool> is_written = writes ? written_part(tokens) : std::vector<bool>(tokens.size());
  // A definition cannot call a stored function, and the target of an INSERT is followed by its columns.
  const bool written_part_has_calls = effect == Effect::writes_rows && !tokens.front().is_any({"INSERT", "REPLACE"});
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const Token& token = tokens[index];
    const Token& next = token_at(tokens, index + 1);
    if ((token.is("INTO") && next.is_any({"OUTFILE", "DUMPFILE"})) || (token.is("NEXT") && next.is("VALUE")))
      note(reach.unknown, token.text + " " + next.text);
    if (!can_be_a_name(token) || next.is(".")) continue;
    const QualifiedName name = name_ending_at(tokens, index);
    reach.names.insert(name);
    if (is_written[index]) reach.written.insert(name);
    const bool is_procedure = tokens.front().is("CALL") && index == (name.qualifier.empty() ? 1U : 3U);
    if (is_procedure || (is_called(tokens, index) && (!is_written[index] || written_part_has_calls)))
      reach.calls.insert(name);
  }
}

}  // namespace

Reach reach_of(const Tokens& tokens) {
  Reach reach;
  for (std::size_t from = 0; from < tokens.size(); from = find_word(tokens, from, ";") + 1) {
    const Tokens whole = slice(tokens, from, find_word(tokens, from, ";"));
    const std::size_t start = past_block_syntax(whole);
    if (start > 0) add_statement(slice(whole, 0, start), Effect::reads, reach);
    if (const Tokens statement = slice(whole, start, whole.size()); !statement.empty())
      add_statement(statement, effect_of(statement), reach);
  }
  return reach;
}

}  // namespace dictstorm
