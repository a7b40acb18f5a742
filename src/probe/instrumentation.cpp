#include "dictstorm/probe/instrumentation.h"

#include <cmath>

#include "dictstorm/base/json_fields.h"
#include "dictstorm/base/log.h"
#include "dictstorm/base/process.h"
#include "dictstorm/mysql/sql_error.h"
#include "dictstorm/probe/probes.h"

namespace dictstorm {
namespace {

constexpr std::string_view kRecordPrefix = "dictstorm-changes";

/// Unlike /tmp, /var/tmp is kept when this host restarts.
fs::path records_folder() { return environment_variable("TMPDIR").value_or("/var/tmp"); }

ChangeRecord empty_record(Connection& connection) {
  return {connection.value("SELECT CONCAT_WS(' ', @@hostname, @@port, @@datadir)"),
          std::stod(connection.value("SELECT UNIX_TIMESTAMP()")) - std::stod(connection.status("Uptime"))};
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

void Instrumentation::change(Connection& connection, const std::string& sql, std::string undo) {
  if (folder_.empty()) {
    folder_ = make_private_folder(records_folder(), kRecordPrefix);
    held_ = hold_folder(folder_);
  }
  record_.undo.push_back(std::move(undo));  // first: an interrupted statement may still take effect
  write_file(folder_ / "changes.json", dump(encode(record_)));
  if (const auto refusal = refusal_of([&] { connection.execute(sql); })) {
    record_.undo.pop_back();
    throw SqlError(*refusal);
  }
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
  std::vector<std::string>& undo = record_.undo;
  try {
    if (!undo.empty()) {
      const TimeLimit give_up({}, 900ms);
      for (Connection connection(target_, give_up.token()); !undo.empty(); undo.pop_back())
        connection.execute(undo.back());
    }
    if (!folder_.empty()) fs::remove_all(folder_);
  } catch (const std::exception&) {
    log_warning(
        "the server did not answer, so what --instrument changed may still be so. The next such command restores it, "
        "and so does:\n  {};",
        fmt::join(undo, ";\n  "));
  }
}

void restore_abandoned_settings(const Target& target, const std::stop_token& stop) {
  constexpr double kRoundingOfUptime = 5;
  for_each_abandoned_folder(records_folder(), kRecordPrefix, [&](const fs::path& folder) {
    ChangeRecord record;
    if (const auto text = try_read(folder / "changes.json")) decode(Json::parse(*text), record);
    Connection connection(target, stop);
    const ChangeRecord now = empty_record(connection);
    if (record.server != now.server && !record.undo.empty()) return;
    if (std::abs(record.started_at - now.started_at) > kRoundingOfUptime) record.undo.clear();
    if (!record.undo.empty()) log_info("restoring the settings that a killed dictstorm had changed");
    const Instrumentation restored_at_once(target, std::move(record), folder);
  });
}

}  // namespace dictstorm
