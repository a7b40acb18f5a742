#include <unistd.h>

#include "dictstorm/base/units.h"
#include "rig.h"

namespace dictstorm {

namespace {

using Goal = Scoreboard::Goal;

constexpr int kSchemas = 4;
constexpr int kTablesEach = 400;
constexpr double kTables = kSchemas * kTablesEach;

/// The peers are slow and steady, so fewer tables give their rate.
constexpr double kPeerTables = 640;

/// Tables a second by the wall clock, start-up included, on a new server so that no method inherits another's backlog.
double rate_on_new_server(const Rig& rig, Profile profile, const std::function<double(const Sandbox&)>& seconds_of,
                          double tables = kTables) {
  const TemporarySandbox server;
  server.start({.profile = profile}, rig.stop);
  sync();
  return tables / seconds_of(server);
}

double create(const Rig& rig, const Sandbox& server) {
  return time_program(rig,
                      dictstorm_command(server, fmt::format("create --schemas {} --tables {}", kSchemas, kTablesEach)));
}

double sysbench_prepare(const Rig& rig, const Sandbox& server) {
  Connection(server.target(), rig.stop).execute("CREATE DATABASE sbtest");
  return time_program(
      rig, {peer("sysbench"), "oltp_point_select", "--mysql-socket=" + server.target().socket, "--mysql-user=root",
            "--threads=16", fmt::format("--tables={}", kPeerTables), "--table-size=0", "prepare"});
}

double drop_schema_by_schema(const Rig& rig, const Sandbox& server) {
  Connection connection(server.target(), rig.stop);
  const TimePoint start = Clock::now();
  for (int schema = 1; schema <= kSchemas; ++schema) {
    connection.execute(fmt::format("DROP DATABASE storm_{}", schema));
    connection.execute(fmt::format("DROP TABLESPACE storm_ts{}", schema));
  }
  return seconds_since(start);
}

std::string both(const Series& ours, const Series& theirs) {
  return fmt::format("{} against {} tables a second", format_number(median(ours)), format_number(median(theirs)));
}

}  // namespace

void ddl_cases(Rig& rig) {
  Series stock;
  Series bulk;
  Series prepare;
  Series shell;
  Series drop;
  Series drop_database;
  for (int round = 0; round < rig.rounds; ++round) {
    drop.push_back(rate_on_new_server(rig, Profile::stock, [&](const Sandbox& server) {
      stock.push_back(kTables / create(rig, server));
      return time_program(rig, dictstorm_command(server, "drop --yes"));
    }));
    drop_database.push_back(rate_on_new_server(rig, Profile::stock, [&](const Sandbox& server) {
      create(rig, server);
      return drop_schema_by_schema(rig, server);
    }));
    prepare.push_back(rate_on_new_server(
        rig, Profile::stock, [&](const Sandbox& server) { return sysbench_prepare(rig, server); }, kPeerTables));
    shell.push_back(rate_on_new_server(
        rig, Profile::stock,
        [&](const Sandbox& server) {
          return time_program(
              rig, {BENCH_FOLDER "/shell_loop.sh", server.target().socket, "16", fmt::to_string(kPeerTables / 16)});
        },
        kPeerTables));
    bulk.push_back(rate_on_new_server(rig, Profile::bulk, [&](const Sandbox& server) { return create(rig, server); }));
  }
  for (const auto& [name, theirs] : {std::pair{"sysbench prepare", prepare}, {"the shell loop", shell}}) {
    rig.scores.add(fmt::format("create on a stock server, against {}", name), Goal::at_least, 2, ratios(stock, theirs),
                   "x", both(stock, theirs));
    rig.scores.add(fmt::format("create on a bulk sandbox, against {} on a stock server", name), Goal::at_least, 10,
                   ratios(bulk, theirs), "x", both(bulk, theirs) + "; this compares set-ups, not clients");
  }
  rig.scores.add("drop, against one DROP DATABASE after another", Goal::at_least, 1.5, ratios(drop, drop_database), "x",
                 both(drop, drop_database));
}

void scale_case(Rig& rig) {
  const auto rates = [&](int schemas) {
    const TemporarySandbox server;
    server.start({.profile = Profile::bulk}, rig.stop);
    const double created =
        measure(rig, server, fmt::format("create --schemas {} --tables 1000", schemas)).totals.per_second.value_or(0);
    return std::pair(Series{created}, Series{measure(rig, server, "drop --yes").totals.per_second.value_or(0)});
  };
  const auto small = rates(10);
  const auto large = rates(100);
  rig.scores.add("create at 100,000 tables, against 10,000", Goal::at_least, 0.8, ratios(large.first, small.first), "x",
                 both(large.first, small.first));
  rig.scores.add("drop at 100,000 tables, against 10,000", Goal::at_least, 0.8, ratios(large.second, small.second), "x",
                 both(large.second, small.second));
}

}  // namespace dictstorm
