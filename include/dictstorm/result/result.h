#pragma once

#include <limits>
#include <set>

#include "dictstorm/base/lists.h"
#include "dictstorm/schema/cache_entries.h"

// The record of one command. Times are seconds from the start of measurement, and an empty optional means unknown.
// docs/reference/results.md describes each key.

namespace dictstorm {

inline constexpr int kResultFormat = 1;

using Numbers = std::map<std::string, double>;
using Texts = std::map<std::string, std::string>;

/// In milliseconds.
struct Latency {
  double p50 = 0;
  double p99 = 0;
  double p999 = 0;
  double max = 0;
};

struct Bucket {
  double ms = 0;  ///< The upper bound.
  std::uint64_t count = 0;
};

struct ErrorCount {
  unsigned code = 0;
  std::uint64_t count = 0;
  std::string message;  ///< Of the first.
};

/// One statement of a script. Its latency counts from when it was sent.
struct StatementTotals {
  std::uint64_t line = 0;
  std::string sql;
  std::uint64_t operations = 0;
  std::uint64_t errors = 0;
  std::optional<Latency> latency_ms;
  std::vector<Bucket> histogram;  ///< Only while several hosts' results wait to be merged.
};

struct KindTotals {
  std::uint64_t operations = 0;
  std::uint64_t errors = 0;
  std::uint64_t rows_changed = 0;
  std::optional<Latency> latency_ms;
  std::vector<Bucket> histogram;
  std::uint64_t unanswered =
      0;  ///< Never answered or never sent. The latencies hold them at the least they can have been.
  std::vector<StatementTotals> statements;  ///< Of a script.
};

struct Totals {
  std::uint64_t operations = 0;
  std::uint64_t errors = 0;
  double seconds = 0;
  std::optional<double> per_second;
  std::optional<std::uint64_t> distinct_tables;
  std::optional<Latency> latency_ms;
  std::optional<Latency> service_ms;        ///< At a fixed rate: from the send, without the wait for a connection.
  std::optional<std::uint64_t> backlog;     ///< At a fixed rate: due, and never sent.
  std::optional<std::uint64_t> unfinished;  ///< Sent, and not answered by the end.
  bool distinct_tables_estimated = false;
  std::optional<std::uint64_t> connects;  ///< With a connection for each request.
  std::optional<Latency> connect_ms;
  std::optional<std::uint64_t> prepares;  ///< With prepared statements: how many missed the cache.

  // These two are kept only while several hosts' results wait to be merged.
  std::vector<Bucket> service_histogram;
  std::vector<Bucket> connect_histogram;
};

struct Interval {
  double start_s = 0;
  double seconds = 0;
  std::uint64_t operations = 0;
  std::uint64_t errors = 0;
  std::optional<Latency> latency_ms;
  double stalled_s = 0;
  std::optional<std::uint64_t> tables;  ///< In the dataset at the interval's end, while creating or dropping.
  std::vector<Bucket> histogram;        ///< Only while several hosts' intervals wait to be merged.
  bool has_replica = false;
  std::optional<double> replica_lag_s;

  // These two are not stored.
  bool paused = false;  ///< dictstorm itself did not run for a part of it.
  bool server_down = false;

  double per_second() const { return seconds > 0 ? static_cast<double>(operations) / seconds : 0; }
};

/// How the server responded to a probe.
enum class Reply : std::uint8_t { answered, refused, unreachable, pending };
constexpr auto names_of(Reply) { return EnumNames<Reply, 4>{{"answered", "refused", "unreachable", "pending"}}; }

/// What one text of SHOW ENGINE INNODB STATUS says.
struct Snapshot {
  std::optional<std::uint64_t> waits;
  std::optional<std::uint64_t> dict_sys_waiters;
  std::optional<std::uint64_t> dict_operation_lock_waiters;
  std::optional<bool> eviction;
  std::optional<double> longest_wait_s;
  std::optional<std::string> holder;       ///< The id of the thread that holds the dictionary's latch.
  std::optional<std::string> other_latch;  ///< The most waited-for latch outside the dictionary.
  std::optional<std::string> main_thread_state;
  std::optional<std::uint64_t> dictionary_bytes;
  std::optional<std::string> root_latch;  ///< Where the holder is waiting too, the latch at the end of that chain.

  std::uint64_t dictionary_waiters() const {
    return dict_sys_waiters.value_or(0) + dict_operation_lock_waiters.value_or(0);
  }
};

struct Sample : Snapshot {
  double at_s = 0;  ///< When it was asked for.
  double took_s = 0;
  Reply reply = Reply::answered;
};

/// One reading of a probe other than the status poll.
struct Reading {
  double at_s = 0;
  double took_s = 0;
  std::string probe;
  Numbers values;
};

enum class ProbeState : std::uint8_t { ok, off, forbidden, absent, unreachable, refused };
constexpr auto names_of(ProbeState) {
  return EnumNames<ProbeState, 6>{{"ok", "off", "forbidden", "absent", "unreachable", "refused"}};
}

struct ProbeReport {
  ProbeState state = ProbeState::unreachable;
  std::string detail;
  std::uint64_t calls = 0;
  double seconds = 0;  ///< Spent waiting for its answers.
  std::uint64_t failures = 0;
};

enum class Cause : std::uint8_t {
  dictionary_eviction,
  dictionary_latch,
  metadata_lock,
  other_latch,
  server_down,
  server_frozen,
  client_pause,
  unexplained
};
constexpr auto names_of(Cause) {
  return EnumNames<Cause, 8>{{"dictionary-eviction", "dictionary-latch", "metadata-lock", "other-latch", "server-down",
                              "server-frozen", "client-pause", "unexplained"}};
}

struct Stack {
  std::string frames;  ///< Folded: the thread's name, then each function from the outermost, joined by `;`.
  std::uint64_t samples = 0;
};

struct Stall {
  double start_s = 0;
  double duration_s = 0;
  Cause cause = Cause::unexplained;
  std::vector<std::string> evidence;
  std::optional<std::uint64_t> dict_sys_waiters;  ///< The most in one sample.
  bool ended = true;
  bool estimated = false;  ///< Timed from samples, because there was no load to time it by.
  double monotonic_start_s = 0;
  double monotonic_end_s = 0;
  std::optional<std::string> status_text;
  std::vector<Stack> stacks;
  std::optional<std::string> root_latch;  ///< The latch at the end of the chain of waits, if most samples show one.
  bool sampled = false;                   ///< A sample from inside it could have shown eviction.

  double end_s() const { return start_s + duration_s; }
  bool is_the_servers() const { return cause != Cause::client_pause; }
  void set_monotonic_times(double origin_s) {
    monotonic_start_s = origin_s + start_s;
    monotonic_end_s = monotonic_start_s + duration_s;
  }
};

struct Slowdown {
  double start_s = 0;
  double duration_s = 0;
  double per_second = 0;
  double usual_per_second = 0;
};

struct Cure {
  std::uint64_t working_set = 0;
  std::optional<std::uint64_t> table_definition_cache;  ///< Empty when the working set is past the maximum.
  double estimated_memory_bytes = 0;
  bool memory_measured = false;  ///< Its cost for each entry was measured on these tables.
  std::optional<double> host_available_bytes;
};

struct Warning {
  std::string id;
  std::string message;
};

struct GateOutcome {
  std::string condition;
  std::optional<double> value;
  bool failed = false;
  bool at_least = false;  ///< The value is a lower bound.
  std::string doubt;      ///< Why the value is unknown or only a bound.
};

struct Server {
  std::optional<std::string> version;
  Texts variables;
  Numbers counters;  ///< How far each advanced during measurement.
  std::optional<bool> may_set_globals;
  std::string flags;  ///< The connection options that reached it, without any password.
};

struct DatasetSummary {
  std::string name;
  std::uint64_t schemas = 0;
  std::uint64_t tables = 0;  ///< In all.
  std::string layout;
  std::string definition;
  std::uint64_t rows = 0;
  bool foreign_keys = false;

  // These are known where they were needed for the cure.
  std::optional<std::uint64_t> cache_entries;
  std::optional<std::uint64_t> never_evicted;
  std::optional<std::uint64_t> evictable_on_server;  ///< With the server's other tables.

  Texts unwritten;  ///< The tables that made-up writes left out, and why.
};

struct Client {
  std::string version;
  std::uint64_t hosts = 1;
  std::optional<double> clock_uncertainty_s;
  std::optional<double> cpu_s;
  std::optional<double> peak_memory_bytes;
  std::optional<double> busiest_loop_share;
  std::optional<double> blocked_s;
  std::optional<double> core_wait_s;        ///< How long the loops were ready to run and had no core, in all.
  std::optional<std::uint64_t> core_turns;  ///< How often they got one.
};

/// A schema that differs a little from the others in its group.
struct OddSchema {
  std::string schema;
  std::string difference;
};

/// Schemas with the same tables. The counts of tables and entries are of one schema.
struct SchemaGroup {
  std::uint64_t schemas = 0;
  std::uint64_t tables = 0;
  std::uint64_t cache_entries = 0;
  std::uint64_t never_evicted = 0;
  std::vector<std::string> examples;
  std::uint64_t odd_count = 0;
  std::vector<OddSchema> odd;  ///< The first few.
  Numbers evictable_entries;   ///< Of each table, by its name. Not stored.
};

/// What a server holds, without its own schemas. A count is empty if the account can see no table at all.
struct Inventory {
  std::optional<std::uint64_t> schemas;
  std::optional<std::uint64_t> tables;
  std::optional<std::uint64_t> cache_entries;
  std::optional<std::uint64_t> never_evicted;
  std::optional<std::uint64_t> partitions;
  std::optional<std::uint64_t> hidden_fulltext_tables;
  std::optional<std::uint64_t> evictable_on_server;  ///< In every schema, whatever the pattern.
  bool complete = false;                             ///< Otherwise the counts are lower bounds.
  std::string missing_grant;                         ///< What would complete it.
  double seconds = 0;
  std::vector<SchemaGroup> groups;
  std::optional<Width> width;        ///< Of the tenants' mean table.
  std::uint64_t unread_schemas = 0;  ///< With any, the counts of tables are estimates from a sample.
};

/// Tenants, or tables of one name, and how often each is opened.
struct TrafficShare {
  std::string name;             ///< Empty where it stands for several that are about equally busy.
  double opens_per_second = 0;  ///< Of each. For a table, in a tenant of average traffic.
  double count = 1;             ///< How many tenants, or how many tables in the mean tenant.
  double entries = 1;           ///< The evictable cache entries of each such table.
};

struct TenantRate {
  std::string schema;
  double opens_per_second = 0;
};

/// How often the tenants' tables were opened while `inspect` watched. The lists have the busiest first.
struct RecordedTraffic {
  double seconds = 0;
  double opens_per_second = 0;
  std::optional<double> write_share;
  std::optional<std::uint64_t> tables_touched;
  std::vector<TenantRate> busiest;  ///< The first ten, as counted.
  std::vector<TrafficShare> tenants;
  std::vector<TrafficShare> tables;
  double repeats = 1;  ///< How many opens of one table come together, as within one request.
  std::uint64_t connections = 1;
  // The opens that missed the server's cache of definitions, by its own count and by the model.
  double cold_opens_per_second = 0;
  double expected_cold_opens_per_second = 0;
  std::optional<double> tables_in_an_hour;  ///< An estimate of how many are opened.
  // Without a count for each table the lists are empty, and a skew is fitted to the cold opens.
  std::optional<double> fitted_pareto_h;
  std::string why_fitted;
};

/// How near a server is to the stall.
enum class ServerStatus : std::uint8_t { stalling, near, safe, unknown };
constexpr auto names_of(ServerStatus) { return EnumNames<ServerStatus, 4>{{"stalling", "near", "safe", "unknown"}}; }

enum class Basis : std::uint8_t { typical, measured };
constexpr auto names_of(Basis) { return EnumNames<Basis, 2>{{"typical", "measured"}}; }

enum class CostSource : std::uint8_t { typical, calibration, passes, sandbox };
constexpr auto names_of(CostSource) {
  return EnumNames<CostSource, 4>{{"typical", "calibration", "passes", "sandbox"}};
}

/// What one server pays for one kind of table. The times are those of an idle server's pass.
struct Costs {
  double evict_s = 0;  ///< To free one entry.
  double scan_s = 0;   ///< More for each entry freed, for each other that is cached.
  double bytes_per_entry = 0;
  double bytes_per_handle = 0;
  Basis basis = Basis::measured;
  Basis memory_basis = Basis::measured;
  std::string tables;  ///< What kind they were, in words.
  std::string server;  ///< Its version.

  /// The part of `bytes_per_entry` that is the SQL layer's. That never caches more than table_definition_cache.
  double bytes_per_definition = 0;
  double scan_growth = 1;  ///< How many times `scan_s` it takes with 500,000 cached. `scan_s` holds up to 20,000.
  double open_s = 0;       ///< The least time from one cold open to the next. 0 if it is not known.
  std::optional<CostSource> source;  ///< Of the times. Older results do not say.
};

/// What the model expects at one size. Always an estimate.
struct Outlook {
  double stall_s = 0;  ///< One stall, once they have settled. 0 where none is expected.
  double stall_low_s = 0;
  double stall_high_s = 0;
  double period_s = 0;
  double memory_bytes = 0;  ///< Of the cached entries and open handles, at their peak.
  Basis basis = Basis::typical;
  double lost_share = 0;
  std::uint64_t schemas = 0;
  std::uint64_t cache = 0;  ///< table_definition_cache
  double cached = 0;        ///< Evictable entries, when a pass begins.
  double evicted = 0;
  std::optional<double> after_sweep_s;  ///< The pass after every table has been opened once.
};

/// The outlook over a range of sizes.
struct Growth {
  std::vector<Outlook> today;
  std::vector<Outlook> cured;  ///< The same sizes, each with the cache that the cure gives it.
  std::optional<std::uint64_t>
      schemas_at_largest_cache;  ///< Past this many, no cache holds them. Empty if none is ever evicted.
  std::string assumptions;
};

/// How far a server can grow before its stalls pass a limit. A size or a multiple is empty if none passes it.
struct Headroom {
  double limit_s = 1;
  Outlook today;
  std::optional<std::uint64_t> schemas;  ///< Each new tenant brings its share of the traffic.
  std::optional<std::uint64_t> schemas_low;
  std::optional<std::uint64_t> schemas_high;
  std::optional<double> traffic_multiple;  ///< With today's tenants.
};

/// One real run of a search.
struct CapacityPoint {
  std::uint64_t schemas = 0;
  std::optional<double> stall_s;       ///< The longest eviction stall.
  std::optional<double> memory_bytes;  ///< All of mysqld's, at its peak.
  std::string failed;                  ///< The gate that failed, or empty.
  Numbers values;                      ///< Of each gate's metric, by its condition.
};

struct Capacity {
  /// The largest size that passed, or the estimate if none has. Empty if no size breaks the condition.
  std::optional<std::uint64_t> schemas;
  std::optional<std::uint64_t> estimated_limit;
  std::string limited_by;
  bool confirmed = false;
  std::optional<std::uint64_t> low;
  std::optional<std::uint64_t> high;
  std::string note;  ///< Why it is unconfirmed, or what runs out next.
  std::optional<double> stall_limit_s;
  std::optional<double> memory_limit_bytes;
  double base_memory_bytes = 0;  ///< What mysqld takes beside the outlook's memory.
  std::vector<CapacityPoint> points;
};

/// What a candidate of `tune` changes, from the least work to the most.
enum class Change : std::uint8_t { none, settings, servers, traffic, tables, pinning };

constexpr auto names_of(Change) {
  return EnumNames<Change, 6>{{"none", "settings", "servers", "traffic", "tables", "pinning"}};
}

/// One way to run the server. Its figures are the worst of its runs.
struct Candidate {
  std::string name;
  Change change = Change::none;
  Texts settings;          ///< Server options, and `mysqld` and `layout`.
  std::uint64_t runs = 0;  ///< Without any, the figures are estimates.
  bool passed = false;
  std::string problem;  ///< Why it was not run, or why its runs do not count.
  std::optional<double> stall_s;
  std::optional<double> eviction_share;
  std::optional<double> after_sweep_s;
  std::optional<double> p99_s;
  std::optional<double> memory_bytes;
  std::optional<double> restart_s;
  bool restart_measured = false;
};

struct Tuning {
  std::string best;  ///< The name of the choice, or if none passed of the nearest.
  std::vector<std::string> conditions;
  std::uint64_t measured_schemas = 0;  ///< If the dataset has more, the model has extended each figure.
  std::optional<double> host_available_bytes;
  std::string pinning_sql;
  std::vector<Candidate> candidates;  ///< Today's server is the first.

  const Candidate& chosen() const {
    return candidates.at(std::ranges::find(candidates, best, &Candidate::name) - candidates.begin());
  }
};

/// The load's figures over a part of a run.
struct Phase {
  double seconds = 0;
  std::optional<double> per_second;
  std::optional<Latency> latency_ms;
  std::uint64_t errors = 0;
  double stalled_s = 0;
};

struct JobFailure {
  std::string place;  ///< The tenant or the table.
  unsigned code = 0;
  std::string message;
};

/// Work that ran once beside the load.
struct Job {
  std::string name;
  std::optional<double> start_s;  ///< Empty if the run ended first.
  double duration_s = 0;
  std::uint64_t errors = 0;
  std::optional<Latency> latency_ms;  ///< Of a sweep's statements.
  bool finished = false;
  std::optional<std::uint64_t> planned;  ///< A sweep's statements.
  std::uint64_t done = 0;
  std::vector<JobFailure> failures;  ///< The first thousand.
  std::optional<int> exit_status;    ///< Of a command that ended by itself.
  std::string last_error_line;       ///< The last line of a command's stderr.
  Phase before;                      ///< Up to the first job's start.
  Phase during;
  Phase after;  ///< From the last job's end.
};

/// The statements of a log that differ only in their literals and their tenant.
struct ShapeTotals {
  std::string sql;
  std::uint64_t operations = 0;
  std::uint64_t errors = 0;
  std::uint64_t cold_opens = 0;  ///< An estimate.
  double total_s = 0;            ///< Of their latencies.
  double max_s = 0;
};

/// What a replayed log holds. The counts are of the log itself, whatever --grow is.
struct LogTotals {
  std::uint64_t statements = 0;  ///< Those that are to be sent.
  std::uint64_t connections = 0;
  double seconds = 0;
  std::map<std::string, std::uint64_t> skipped;  ///< By reason.
  std::vector<std::string> gaps;                 ///< A sentence for each sign that it is not the whole traffic.
  std::vector<ShapeTotals> shapes;               ///< Those with the most cold opens, and those that waited longest.
};

/// The options that a command ran with. Those that other code acts on are typed.
struct Settings {
  std::optional<double> rate;
  std::optional<double> warmup_s;
  std::optional<bool> batch_scheduling;
  std::string existing;  ///< The pattern of --existing.
  bool allow_writes = false;
  bool instrument = false;
  bool profile_server = false;
  bool replica = false;
  Texts shown;  ///< The rest, which are only shown and compared.
};

/// All of them by name, as they are stored and shown.
Texts as_texts(const Settings& settings);

/// What a load measured, beside its totals and intervals.
struct LoadDetails {
  std::map<std::string, KindTotals> kinds;
  std::vector<ErrorCount> errors;
  std::vector<ErrorCount> reconnect_errors;  ///< Failed attempts to replace a lost connection.
  std::vector<Slowdown> slowdowns;
  std::vector<Job> jobs;
  std::optional<LogTotals> log;
};

/// What the probes read from the server.
struct Observed {
  std::map<std::string, ProbeReport> probes;
  std::vector<Sample> samples;
  std::vector<Reading> readings;
};

/// What `inspect` found.
struct Inspection {
  std::optional<Inventory> inventory;
  std::optional<RecordedTraffic> traffic;
  std::optional<ServerStatus> server_status;
  std::optional<bool> over_cache;  ///< The tables need more entries than the cache holds.
};

/// What was computed, and not measured.
struct Estimates {
  std::optional<Costs> costs;
  std::optional<Outlook> outlook;
  std::optional<Growth> growth;
  std::optional<Headroom> headroom;
  std::optional<Cure> cure;
};

struct Result {
  int format = kResultFormat;
  std::string command;
  bool complete = false;
  std::string ended_early;  ///< Why it is not complete, if that is known.
  std::string started_at;
  std::optional<double> monotonic_origin_s;
  std::optional<double> unix_origin_s;  ///< The clock's time when measurement began.
  std::string command_line;
  Settings settings;
  Server server;
  std::optional<DatasetSummary> dataset;
  Client client;

  Totals totals;
  std::vector<Interval> intervals;
  Numbers measures;  ///< What a step measures that is not a rate: bytes, start-up time.
  bool stalls_known = false;
  std::vector<Stall> stalls;
  std::uint64_t stalls_omitted = 0;
  std::optional<double> stall_period_s;

  LoadDetails load;
  Observed observed;
  Inspection inspection;
  Estimates estimates;
  std::optional<Capacity> capacity;
  std::optional<Tuning> tuning;

  std::vector<Warning> warnings;
  std::vector<GateOutcome> gates;
  std::set<std::string> absent_keys;  ///< Those that a file should have had, such as `/totals/errors`. Not stored.
};

inline std::optional<double> number_in(const Texts& texts, const std::string& key) {
  return whole_number<double>(lookup(texts, key).value_or(""));
}

/// Its message with its code, which the message may have already.
std::string describe(const ErrorCount& error);

/// Adds to the entry with the same code, or makes one.
void add_errors(std::vector<ErrorCount>& errors, const ErrorCount& more);

struct Span {
  double from_s = 0;
  double to_s = 0;

  double length() const { return to_s - from_s; }

  double overlap(const Span& other) const {
    return std::max(0.0, std::min(to_s, other.to_s) - std::max(from_s, other.from_s));
  }
};

inline Span span_of(const Stall& stall) { return {stall.start_s, stall.end_s()}; }

inline Span span_of(const Interval& interval) { return {interval.start_s, interval.start_s + interval.seconds}; }

/// The time within `window` that any of the spans takes. Where they overlap, it counts once.
double covered_time(std::vector<Span> spans, const Span& window = {0, std::numeric_limits<double>::max()});

}  // namespace dictstorm
