#include "dictstorm/probe/instrumentation.h"

#include <algorithm>

#include "dictstorm/base/clock.h"
#include "dictstorm/base/log.h"
#include "dictstorm/base/stop.h"
#include "dictstorm/probe/probes.h"

namespace dictstorm {

Instrumentation::Instrumentation(Target target, const std::stop_token& stop) : target_(std::move(target)) {
  try {
    enable(stop);
  } catch (...) {
    restore();
    throw;
  }
}

void Instrumentation::change(Connection& connection, const std::string& sql, std::string undo) {
  undo_.push_back(std::move(undo));  // first: an interrupted statement may still take effect
  try {
    connection.execute(sql);
  } catch (const SqlError& error) {
    if (!error.is(ErrorClass::connection)) undo_.pop_back();
    throw;
  }
}

void Instrumentation::set_global(Connection& connection, const std::string& name, std::uint64_t value) {
  const std::string assignment = fmt::format("SET GLOBAL {} = ", name);
  if (std::ranges::any_of(undo_, [&](const std::string& undo) { return undo.starts_with(assignment); })) {
    connection.execute(assignment + std::to_string(value));
  } else {
    change(connection, assignment + std::to_string(value), assignment + connection.value("SELECT @@global." + name));
  }
}

void Instrumentation::enable(const std::stop_token& stop) {
  Connection connection(target_, stop);
  connection.execute("SET autocommit=1");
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
        "--instrument cannot turn the server's counters on: {}\n  It needs PROCESS, SYSTEM_VARIABLES_ADMIN, "
        "and SELECT and UPDATE on performance_schema. Grant those, or leave the flag out.",
        error.what());
  }
}

void Instrumentation::restore() noexcept {
  if (undo_.empty()) return;
  try {
    const TimeLimit give_up({}, 900ms);
    Connection connection(target_, give_up.token());
    for (; !undo_.empty(); undo_.pop_back()) connection.execute(undo_.back());
  } catch (const std::exception&) {
    log_warning("the server did not answer, so what --instrument changed may still be so. To restore it, run:\n  {};",
                fmt::join(undo_, ";\n  "));
  }
}

}  // namespace dictstorm
