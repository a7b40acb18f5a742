#include "dictstorm/probe/instrumentation.h"

#include <cmath>

#include "dictstorm/base/json_fields.h"
#include "dictstorm/base/log.h"
#include "dictstorm/base/process.h"
#include "dictstorm/base/units.h"
#include "dictstorm/mysql/sql_error.h"
#include "dictstorm/probe/probes.h"
#include "dictstorm/probe/status_parser.h"

namespace dictstorm {

FIELDS(SettingChange, KEYS(undo, variable, original, values));
FIELDS(ChangeRecord, KEYS(server, started_at, changes));

namespace {

constexpr std::string_view kRecordPrefix = "dictstorm-changes";
constexpr const char* kCacheVariable = "table_definition_cache";

/// Unlike /tmp, /var/tmp is kept when this host restarts.
fs::path records_folder() { return environment_variable("TMPDIR").value_or("/var/tmp"); }

ChangeRecord empty_record(Connection& connection) {
  return {connection.value("SELECT CONCAT_WS(' ', @@hostname, @@port, @@datadir)"),
          std::stod(connection.value("SELECT UNIX_TIMESTAMP()")) - std::stod(connection.status("Uptime"))};
}

std::uint64_t global_value(Connection& connection, const std::string& name) {
  return std::stoull(connection.value("SELECT @@global." + name));
}

std::string undo_sql(const SettingChange& change) {
  return change.variable.empty() ? change.undo : fmt::format("SET GLOBAL {} = {}", change.variable, change.original);
}

/// The server does not count its cached tables. None takes less of the dictionary's memory than this.
std::uint64_t most_cached_entries(Connection& connection) {
  constexpr std::uint64_t kLeastBytesAnEntry = 2500;
  const Rows status = connection.query("SHOW ENGINE INNODB STATUS");
  const auto bytes = status.empty() ? std::nullopt : parse_status(status[0].back()).dictionary_bytes;
  return bytes ? *bytes / kLeastBytesAnEntry : std::numeric_limits<std::uint64_t>::max();
}

/// Runs `change`, and waits for the next eviction pass. Returns the seconds that it took.
double time_next_pass(Connection& connection, const std::stop_token& stop, const std::function<void()>& change) {
  change();
  const double before_s = eviction_so_far(connection).seconds;
  const TimePoint start = Clock::now();
  while (eviction_so_far(connection).seconds == before_s &&
         seconds_since(start) < connection.dialect().eviction_period_s() + 2)
    sleep_or_throw(100ms, stop);
  wait_for_dictionary(connection);
  return eviction_so_far(connection).seconds - before_s;
}

}  // namespace

Instrumentation::Instrumentation(Target target, ChangeRecord record, fs::path folder)
    : target_(std::move(target)), record_(std::move(record)), folder_(std::move(folder)) {}

Instrumentation::Instrumentation(Target target, const std::stop_token& stop) : target_(std::move(target)) {
  try {
    enable(stop);
  } catch (...) {
    restore();
    throw;
  }
}

void Instrumentation::save() {
  if (folder_.empty()) {
    folder_ = make_private_folder(records_folder(), kRecordPrefix);
    held_ = hold_folder(folder_);
  }
  write_file(folder_ / "changes.json", dump(encode(record_)));
}

void Instrumentation::change(Connection& connection, const std::string& sql, std::string undo) {
  record_.changes.push_back({std::move(undo)});  // first: an interrupted statement may still take effect
  save();
  try {
    connection.execute(sql);
  } catch (const SqlError& error) {
    if (!error.is(ErrorClass::connection)) record_.changes.pop_back();
    throw;
  }
}

void Instrumentation::set_global(Connection& connection, const std::string& name, std::uint64_t value) {
  std::vector<SettingChange>& changes = record_.changes;
  if (!includes(changes, name, &SettingChange::variable))
    changes.push_back({.variable = name, .original = global_value(connection, name)});
  std::ranges::find(changes, name, &SettingChange::variable)->values.push_back(value);
  save();
  connection.execute(fmt::format("SET GLOBAL {} = {}", name, value));
}

void Instrumentation::resize_cache(Connection& connection, std::uint64_t size, const std::stop_token& stop) {
  constexpr double kLongestPass = 0.5;
  const Costs costs = typical_costs({}, connection.dialect());
  std::uint64_t cached = std::min(global_value(connection, kCacheVariable), most_cached_entries(connection));
  double scale = 1;
  for (bool told = false; cached > size; told = true) {
    const auto step = static_cast<std::uint64_t>(scale * as_real(safe_lowering_step(costs, as_real(cached)))) + 1;
    if (!told && step < cached - size)
      log_info("lowering {} to {} in steps, so that no stall is long", kCacheVariable, size);
    cached -= std::min(step, cached - size);
    const double took_s = time_next_pass(connection, stop, [&] { set_global(connection, kCacheVariable, cached); });
    if (took_s > kLongestPass) scale *= kLongestPass / took_s;
  }
  set_global(connection, kCacheVariable, size);
}

void Instrumentation::enable(const std::stop_token& stop) {
  Connection connection(target_, stop);
  connection.execute("SET autocommit=1");
  record_ = empty_record(connection);
  try {
    for (const Row& row : connection.query(
             fmt::format("SELECT name FROM information_schema.innodb_metrics WHERE name IN ({}) AND NOT {}",
                         kEvictionMetrics, kMetricIsOn))) {
      change(connection, "SET GLOBAL innodb_monitor_enable = " + quote_string(row[0]),
             "SET GLOBAL innodb_monitor_disable = " + quote_string(row[0]));
    }
    const std::string_view instrument = dictionary_instrument(connection);
    const auto update = [&](std::string_view enabled, std::string_view timed) {
      return fmt::format("UPDATE performance_schema.setup_instruments SET enabled = {}, timed = {} WHERE name = {}",
                         quote_string(enabled), quote_string(timed), instrument);
    };
    for (const Row& row : connection.query(fmt::format(
             "SELECT enabled, timed FROM performance_schema.setup_instruments WHERE name = {}", instrument))) {
      if (row[0] != "YES" || row[1] != "YES") change(connection, update("YES", "YES"), update(row[0], row[1]));
    }
  } catch (const SqlError& error) {
    throw environment_error(
        "--instrument cannot turn the server's counters on: {}\n  It needs PROCESS, SYSTEM_VARIABLES_ADMIN, and SELECT "
        "and UPDATE on performance_schema. Grant those, or leave the flag out.",
        error.what());
  }
}

void Instrumentation::restore() noexcept {
  std::vector<SettingChange>& changes = record_.changes;
  try {
    // The counters were turned on first, so they are still on while the cache is lowered.
    for (; !changes.empty() && !changes.back().variable.empty(); changes.pop_back()) {
      Connection connection(target_, {});
      const SettingChange last = changes.back();
      if (!includes(last.values, global_value(connection, last.variable))) continue;
      last.variable == kCacheVariable ? resize_cache(connection, last.original, {})
                                      : connection.execute(undo_sql(last));
    }
    if (!changes.empty()) {
      const TimeLimit give_up({}, 900ms);
      for (Connection connection(target_, give_up.token()); !changes.empty(); changes.pop_back())
        connection.execute(changes.back().undo);
    }
    if (!folder_.empty()) fs::remove_all(folder_);
  } catch (const std::exception&) {
    log_warning(
        "the server did not answer, so what --instrument changed may still be so. The next such command restores it, "
        "and so does:\n  {};",
        fmt::join(transformed(changes, undo_sql), ";\n  "));
  }
}

void restore_abandoned_settings(const Target& target, const std::stop_token& stop) {
  constexpr double kRoundingOfUptime = 5;
  for_each_abandoned_folder(records_folder(), kRecordPrefix, [&](const fs::path& folder) {
    ChangeRecord record;
    if (const auto text = try_read(folder / "changes.json")) decode(Json::parse(*text), record);
    Connection connection(target, stop);
    const ChangeRecord now = empty_record(connection);
    if (record.server != now.server && !record.changes.empty()) return;
    if (std::abs(record.started_at - now.started_at) > kRoundingOfUptime) record.changes.clear();
    if (!record.changes.empty()) log_info("restoring the settings that a killed dictstorm had changed");
    const Instrumentation restored_at_once(target, std::move(record), folder);
  });
}

}  // namespace dictstorm
