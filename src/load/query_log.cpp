#include "dictstorm/load/query_log.h"
#include <cmath>
#include "dictstorm/base/units.h"

namespace dictstorm {
namespace {

constexpr std::size_t kMostShapes = 200'000;
constexpr std::size_t kMostOpenConnections = 500'000;

std::uint64_t table_fingerprint(std::string_view name) { return fingerprint(to_lower(name)); }

}  // namespace

/// One pass over the logs. Both passes take the same steps, so they give the same numbers to shapes and tenants.
class QueryLog::Reading {
 public:
  /// Without `send`, it is the first pass.
  Reading(QueryLog& log, Send send)
      : log_(log), send_(std::move(send)), is_a_dataset_(log.workload_.shape().total_tables() > 0) {
    const TableSet& tables = log.workload_.tables();
    for (std::uint64_t schema = 0; !is_a_dataset_ && schema < tables.schemas(); ++schema)
      tenants[tables.schema_name(schema)] = schema;
  }

  /// Returns whether to go on.
  bool take(const LogEntry& entry) {
    advance_time(entry);
    LoggedConnection& connection = open[entry.connection];
    connection.last_entry = ++entries;
    if (entry.kind == LogEntry::Kind::new_session) close(connection);
    if (entry.schema) use(connection, *entry.schema);
    if (entry.kind == LogEntry::Kind::statement) take_statement(connection, entry);
    if (entry.kind == LogEntry::Kind::quit || log_.last_entries_.contains(entries)) {
      close(connection);
      open.erase(entry.connection);
    }
    if (open.size() > kMostOpenConnections)
      throw usage_error("it has over {} connections without an end, which is the limit; take a part of it with --time",
                        format_count(kMostOpenConnections));
    return wants_more_;
  }

  struct Session {
    std::optional<bool> backslash_escapes;
    bool autocommit = true;
    bool has_begun = false;
    bool in_xa = false;
  };

  struct LoggedConnection {
    std::optional<std::size_t> tenant;  ///< Among the log's tenants.
    std::optional<std::size_t> lane;
    Session session;
    std::optional<std::size_t> last_shape;
    bool knows_schema = false;
    std::uint64_t last_entry = 0;
  };

  std::uint64_t entries = 0;
  Duration time{};  ///< Of the latest entry, from the log's start.
  boost::unordered_flat_map<std::uint64_t, LoggedConnection> open;
  boost::unordered_flat_map<std::string, std::size_t> tenants;

 private:
  void advance_time(const LogEntry& entry) {
    if (!entry.written) return;
    Duration written = *entry.written;
    // Sent all at once, the statements of a whole second would queue behind each other.
    if (entry.whole_seconds) {
      in_second_ = std::exchange(second_, written) == written ? in_second_ + 1 : 0;
      std::uint64_t& count = log_.entries_by_second_[written];
      if (!send_) count = std::max(count, in_second_ + 1);
      written += from_seconds(as_real(in_second_) / as_real(std::max(count, in_second_ + 1)));
    }
    if (!origin_) origin_ = written - entry.took.value_or(0s);
    // Entries can pass each other by a moment. A longer step back is a clock that was set.
    if (written - *origin_ < time - 2s) origin_ = written - time;
    time = written - *origin_;
  }

  /// A dataset takes any of the log's schemas as a tenant, if `is_a_schema`.
  std::optional<std::size_t> tenant_named(const std::string& name, bool is_a_schema) {
    if (const auto found = tenants.find(name); found != tenants.end()) return found->second;
    if (!is_a_dataset_ || !is_a_schema ||
        is_one_of(to_lower(name), {"", "mysql", "sys", "information_schema", "performance_schema"}))
      return std::nullopt;
    return tenants.emplace(name, tenants.size()).first->second;
  }

  void use(LoggedConnection& connection, std::string_view schema) {
    connection.tenant = tenant_named(std::string(schema), true);
    connection.knows_schema = true;
  }

  std::string_view qualify(std::string_view name, std::string_view after) {
    const std::size_t length = after.starts_with('`')
                                   ? quoted_length(after, false)
                                   : std::ranges::find_if_not(after, is_word_character) - after.begin();
    const bool is_a_schema =
        is_a_dataset_ &&
        (ends_before_a_table(shape_) || after.substr(std::min(length, after.size())).starts_with('.')) &&
        log_.table_names_.contains(table_fingerprint(bare_name(after.substr(0, length))));
    const auto tenant = tenant_named(bare_name(name), is_a_schema);
    if (tenant) named_tenants_.emplace_back(name, *tenant);
    return tenant ? kAnyTenant : name;
  }

  Shape describe_shape() const {
    constexpr std::size_t kLongestShown = 200;
    Shape shape;
    Tokens tokens;
    if (failure_in([&] { tokens = one_statement(shape_, log_.workload_.dialect()); }))
      return {.refusal = "it is not one statement of SQL"};
    shape.refusal = log_.guard_(tokens, shape.bodies);
    if (tokens.front().is("CALL")) shape.bodies.clear();
    shape.is_about_the_session = tokens.front().is_any({"SET", "BEGIN", "START", "COMMIT", "ROLLBACK", "XA"});
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      const bool is_qualified = token_at(tokens, index - 1).is(".");
      const std::string& before = token_at(tokens, index - (is_qualified ? 3 : 1)).text;
      const std::uint64_t table = table_fingerprint(tokens[index].value());
      const bool continues_a_list = before == "," && !shape.tables.empty();
      if ((ends_before_a_table(before) || continues_a_list) && log_.table_names_.contains(table)) {
        shape.tables.push_back(table);
        shape.needs_schema = shape.needs_schema || (!is_qualified && !continues_a_list);
      }
      if (tokens[index].kind == Token::Kind::string) tokens[index].text = "?";
    }
    shape.sql = on_one_line(replace_all(join_tokens(tokens), kAnyTenant, "{schema}").substr(0, kLongestShown));
    return shape;
  }

  std::size_t find_shape() {
    const std::size_t hash = std::hash<std::string>()(shape_);
    if (const auto found = log_.shape_by_hash_.find(hash); found != log_.shape_by_hash_.end()) return found->second;
    if (send_) throw usage_error("it has changed since the run began");
    if (log_.shapes_.size() == kMostShapes)
      throw usage_error("it has over {} shapes of statement, which is the limit; take a part of it with --time",
                        format_count(kMostShapes));
    log_.shapes_.push_back(describe_shape());
    return log_.shape_by_hash_[hash] = log_.shapes_.size() - 1;
  }

  void take_statement(LoggedConnection& connection, const LogEntry& entry) {
    shape_.clear();
    named_tenants_.clear();
    append_shape(
        entry.sql, connection.session.backslash_escapes.value_or(log_.backslash_escapes_),
        [this](std::string_view name, std::string_view after) { return qualify(name, after); }, shape_);
    if (equals_ignoring_case(shape_.substr(0, 4), "USE ") || equals_ignoring_case(shape_.substr(0, 4), "USE`")) {
      use(connection, bare_name(trim(std::string_view(shape_).substr(3, shape_.find(';') - 3))));
      return;
    }
    const TableSet& tables = log_.workload_.tables();
    if (!connection.knows_schema && tables.schemas() == 1) use(connection, tables.schema_name(0));
    if (comes_from_a_body(connection, entry))
      return skip("a trigger or a function ran it, and does so again in the replay");
    const std::size_t number = connection.last_shape.emplace(find_shape());
    const Shape& shape = log_.shapes_[number];
    const Session before = connection.session;
    if (shape.is_about_the_session) follow_session(connection.session, entry.sql);
    if (!shape.refusal.empty()) return skip(shape.refusal);
    if (before.in_xa) return skip("it is part of an XA transaction, which is not replayed");
    if (shape.needs_schema && !connection.tenant)
      return skip(connection.knows_schema ? "its default schema is not one of this run's"
                                          : "the log does not say which schema its connection was using");
    if (!send_) {
      ++log_.totals_.statements;
      log_.totals_.seconds = to_seconds(time);
      if (!std::exchange(connection.lane, 0)) ++log_.totals_.connections;
      return;
    }
    if (!connection.lane) connection.lane = take_lane();
    const Duration due = from_seconds(std::max(to_seconds(time - entry.took.value_or(0s)), 0.0) / log_.spec_.speed);
    for (std::size_t copy = 0; copy < copies(); ++copy)
      send_copy({.lane = *connection.lane * copies() + copy,
                 .due = due,
                 .shape = number,
                 .in_transaction = before.has_begun || !before.autocommit},
                copy, connection.tenant, entry.sql);
  }

  /// MySQL's general log also has the statements of triggers and functions, after the one that ran them.
  bool comes_from_a_body(const LoggedConnection& connection, const LogEntry& entry) const {
    if (!connection.last_shape || entry.took || entry.whole_seconds) return false;
    const std::string& bodies = log_.shapes_[*connection.last_shape].bodies;
    std::string sql;
    if (bodies.empty() || failure_in([&] { sql = join_tokens(one_statement(entry.sql, log_.workload_.dialect())); }))
      return false;
    // The server writes a variable's value in this way.
    return contains(sql, "NAME_CONST(") || contains(bodies, sql + ";");
  }

  void follow_session(Session& session, std::string_view sql) const {
    const std::string shape = to_upper(shape_);
    if (shape.starts_with("XA "))
      session.in_xa = !contains(shape, "COMMIT") && !contains(shape, "ROLLBACK") && !contains(shape, "RECOVER");
    if (shape.starts_with("BEGIN") || shape.starts_with("START") ||
        is_one_of(shape, {"COMMIT", "ROLLBACK", "COMMIT;", "ROLLBACK;"}))
      session.has_begun = shape.starts_with("BEGIN") || shape.starts_with("START");
    if (contains(shape, "SQL_MODE")) session.backslash_escapes = !contains(to_upper(sql), "NO_BACKSLASH_ESCAPES");
    if (contains(shape, "AUTOCOMMIT")) session.autocommit = !has_match(sql, R"((?i)autocommit\W*(0|off|false))");
  }

  void skip(const std::string& reason) {
    constexpr std::size_t kMostReasons = 30;
    auto& skipped = log_.totals_.skipped;
    if (!send_) ++skipped[skipped.size() < kMostReasons || skipped.contains(reason) ? reason : "other reasons"];
  }

  /// Sends nothing if one of its tenants has fewer copies.
  void send_copy(LoggedStatement statement, std::size_t copy, std::optional<std::size_t> tenant, std::string_view sql) {
    if (tenant && copy >= log_.places_[*tenant].size()) return;
    if (tenant) statement.tenant = log_.places_[*tenant][copy];
    for (const auto& [name, named] : named_tenants_) {
      if (copy >= log_.places_[named].size()) return;
      const std::uint64_t place = log_.places_[named][copy];
      if (!statement.named_tenant) statement.named_tenant = place;
      if (!is_a_dataset_) continue;
      const auto at = static_cast<std::size_t>(name.data() - sql.data());
      statement.sql.append(sql.substr(0, at)).append(log_.workload_.tables().schema_identifier(place));
      sql.remove_prefix(at + name.size());
    }
    statement.sql.append(sql);
    wants_more_ = send_(std::move(statement)) && wants_more_;
  }

  std::size_t copies() const { return static_cast<std::size_t>(std::ceil(log_.spec_.grow)); }

  /// Some lanes are kept free, so that one connection that is late does not hold up the next.
  std::size_t take_lane() {
    constexpr std::size_t kSpareLanes = 8;
    if (free_lanes_.size() < kSpareLanes) return lanes_++;
    const std::size_t lane = free_lanes_.front();
    free_lanes_.pop_front();
    return lane;
  }

  void close(LoggedConnection& connection) {
    connection.session = {};
    const auto lane = std::exchange(connection.lane, std::nullopt);
    if (!lane || !send_) return;
    for (std::size_t copy = 0; copy < copies(); ++copy) send_({.lane = *lane * copies() + copy});
    free_lanes_.push_back(*lane);
  }

  QueryLog& log_;
  Send send_;
  bool is_a_dataset_;
  bool wants_more_ = true;
  std::optional<Duration> origin_;
  Duration second_{};
  std::uint64_t in_second_ = 0;
  std::string shape_;
  std::vector<std::pair<std::string_view, std::size_t>> named_tenants_;  ///< In the statement, each as it is written.
  std::size_t lanes_ = 0;
  std::deque<std::size_t> free_lanes_;
};

namespace {

/// Puts rotated files in the order of their first entries.
std::vector<fs::path> in_time_order(const std::vector<fs::path>& files) {
  std::multimap<std::optional<Duration>, fs::path> by_time;
  for (const fs::path& file : files) {
    std::optional<Duration> first;
    LogParser([&](const LogEntry& entry) { return !(first = entry.written); }).read_file(file);
    by_time.emplace(first, file);
  }
  return transformed(by_time, [](const auto& entry) { return entry.second; });
}

/// Gives each of the log's tenants its share of the schemas. One that has a schema's own name stays in that schema.
std::vector<std::vector<std::uint64_t>> place_tenants(
    const boost::unordered_flat_map<std::string, std::size_t>& tenants, const TableSet& tables, double grow) {
  const auto needed_for = [&](std::size_t count) {
    return static_cast<std::uint64_t>(std::llround(as_real(count) * grow));
  };
  if (const std::uint64_t needed = needed_for(tenants.size()); needed > tables.schemas())
    throw usage_error(
        "--log: its {} need {}, and the dataset has {}\n  Run the dataset's create command again with --schemas {}.",
        count_of(tenants.size(), "tenant"), count_of(needed, "schema"), format_count(tables.schemas()), needed);
  std::vector<std::vector<std::uint64_t>> places(tenants.size());
  std::vector<std::uint64_t> free;
  for (std::uint64_t schema = tables.schemas(); schema-- > 0;) {
    const auto same = tenants.find(tables.schema_name(schema));
    (same != tenants.end() && grow >= 1 ? places[same->second] : free).push_back(schema);
  }
  for (std::size_t tenant = 0; tenant < places.size(); ++tenant) {
    for (; places[tenant].size() < needed_for(tenant + 1) - needed_for(tenant); free.pop_back())
      places[tenant].push_back(free.back());
  }
  return places;
}

}  // namespace

QueryLog::QueryLog(LogSpec spec, Duration most, Connection& connection, const Workload& workload,
                   const std::stop_token& stop)
    : spec_(std::move(spec)),
      workload_(workload),
      backslash_escapes_(!contains(connection.value("SELECT @@global.sql_mode"), "NO_BACKSLASH_ESCAPES")),
      guard_(guard_of_log(connection, workload)) {
  const TableSet& tables = workload.tables();
  // The schemas of a dataset are all alike.
  for (std::uint64_t table = 0; table < (workload.shape().total_tables() > 0 ? tables.tables_in(0) : tables.size());
       ++table)
    table_names_.insert(table_fingerprint(tables.table_name(tables.table_at(table))));
  spec_.files = in_time_order(spec_.files);
  Reading reading(*this, {});
  std::optional<Duration> quickest;
  bool is_sampled = false;
  LogParser parser([&](const LogEntry& entry) {
    if (stop.stop_requested()) throw interrupted();
    if (entry.took) quickest = std::min(*entry.took, quickest.value_or(*entry.took));
    is_sampled = is_sampled || entry.is_sampled;
    return reading.take(entry) && to_seconds(reading.time) / spec_.speed < to_seconds(most) + 1;
  });
  for (const fs::path& file : spec_.files) {
    if (std::string problem = parser.read_file(file); !problem.empty()) totals_.gaps.push_back(std::move(problem));
  }
  if (quickest >= 1ms)
    totals_.gaps.push_back(
        fmt::format("No statement in the slow log took under {}, so it holds only a part of the traffic. Record it "
                    "with long_query_time=0.",
                    format_duration(quickest.value_or(0s))));
  if (is_sampled)
    totals_.gaps.emplace_back(
        "The server's log_slow_rate_limit was above 1, so the slow log holds only a part of the traffic.");
  if (totals_.statements == 0)
    throw usage_error(
        "--log: there is no statement to send{}",
        totals_.skipped.empty() ? "" : "; the most common reason is that " + largest_in(totals_.skipped)->first);
  entries_ = reading.entries;

  for (const auto& entry : reading.open) last_entries_.insert(entry.second.last_entry);
  places_ = place_tenants(reading.tenants, tables, spec_.grow);
  guard_ = {};
}

void QueryLog::for_each_statement(const Send& send) {
  Reading reading(*this, send);
  // A log that the server is still writing has grown since the first reading.
  LogParser parser([&](const LogEntry& entry) { return reading.take(entry) && reading.entries < entries_; });
  for (const fs::path& file : spec_.files) parser.read_file(file);
}

}  // namespace dictstorm
