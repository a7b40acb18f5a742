#include <sys/prctl.h>
#include <map>
#include <thread>

#include "dictstorm/analysis/metrics.h"
#include "dictstorm/base/log.h"
#include "dictstorm/base/units.h"
#include "dictstorm/result/histogram.h"
#include "dictstorm/workload/pacer.h"
#include "rig.h"

namespace dictstorm {

namespace {

using Goal = Scoreboard::Goal;

constexpr std::uint64_t kTables = 100;
constexpr Duration kWindow = 2s;

/// A server whose few tables are all cached, so that the client's cost shows.
class CachedServer : public TemporarySandbox {
 public:
  explicit CachedServer(const Rig& rig) {
    start({.settings = {{"max_connections", "2100"}, {"table_open_cache", "8000"}}}, rig.stop);
    measure(rig, *this, fmt::format("create --schemas 1 --tables {} --rows 1", kTables));
  }
};

struct Cost {
  Series cpu_us;
  Series per_second;
  Series megabytes;
};

double status_of(Connection& connection, std::string_view name) {
  return std::stod(connection.query(fmt::format("SHOW GLOBAL STATUS LIKE '{}'", name)).at(0).at(1));
}

/// Measures any client alike, in its steady state: CPU from the kernel, and queries by the server's count.
void observe(const Rig& rig, const Sandbox& server, const Words& client, std::size_t connections, Cost& cost) {
  Connection witness(server.target(), rig.stop);
  while (status_of(witness, "Threads_connected") > 1) sleep_for(50ms, rig.stop);
  const double idle = status_of(witness, "Com_select");
  const fs::path log = server.folder() / "client.log";
  Process process({.arguments = client, .output = log});
  while (status_of(witness, "Threads_connected") <= static_cast<double>(connections) ||
         status_of(witness, "Com_select") < idle + 5000) {
    if (process.poll()) throw environment_error("{} ended early:\n{}", client.front(), try_read(log).value_or(""));
    sleep_for(50ms, rig.stop);
  }
  sleep_for(500ms, rig.stop);
  const auto usage = [&] { return process_usage(process.pid()).value_or(ProcessUsage{}); };
  const double queries_before = status_of(witness, "Com_select");
  const double cpu_before = usage().cpu_seconds;
  const TimePoint start = Clock::now();
  sleep_for(kWindow, rig.stop);
  const double queries = status_of(witness, "Com_select") - queries_before;
  cost.cpu_us.push_back((usage().cpu_seconds - cpu_before) * 1e6 / queries);
  cost.per_second.push_back(queries / seconds_since(start));
  cost.megabytes.push_back(usage().peak_resident_bytes / 1e6);
}

std::map<std::string, Words> clients(const Sandbox& server, std::size_t connections) {
  const std::string socket = server.target().socket;
  std::string statements;
  for (std::uint64_t table = 1; table <= kTables; ++table)
    statements += fmt::format("SELECT c FROM storm_1.t{} WHERE id=1;", table);
  return {
      {"dictstorm", dictstorm_command(server, fmt::format("run --connections {}", connections))},
      {"sysbench",
       {peer("sysbench"), fs::path(BENCH_FOLDER) / "point_select.lua", "--mysql-socket=" + socket, "--mysql-user=root",
        "--mysql-db=storm_1", "--time=300", "--db-ps-mode=disable", fmt::format("--threads={}", connections),
        fmt::format("--tables={}", kTables), "run"}},
      {"mysqlslap",
       {peer("mysqlslap"), "--no-defaults", "-uroot", "-S", socket, "--create-schema=storm_1", "--delimiter=;",
        "--query=" + statements, "--number-of-queries=2000000000", fmt::format("--concurrency={}", connections)}},
      {"floor",
       {fs::read_symlink("/proc/self/exe"), "floor", socket, std::to_string(connections), std::to_string(kTables)}}};
}

/// The least that a paced client can do: sleep until it is due, ask, wait.
double bare_loop_p50_ms(const Sandbox& server, const Pacer& pacer) {
  prctl(PR_SET_TIMERSLACK, 1);
  Connection connection(server.target(), {});
  Histogram latency;
  const TimePoint start = Clock::now();
  for (std::uint64_t operation = 0; pacer.due(operation) < kWindow; ++operation) {
    const std::string sql = fmt::format("SELECT c FROM storm_1.t{} WHERE id=1", operation * 37 % kTables + 1);
    std::this_thread::sleep_until(start + pacer.due(operation));
    connection.execute(sql);
    latency.record(Clock::now() - start - pacer.due(operation));
  }
  return latency.summary().value_or(Latency{}).p50;
}

double rate_of(const Result& result) { return result.totals.per_second.value_or(0); }

}  // namespace

void replay_cases(Rig& rig) {
  const CachedServer server(rig);
  raise_open_file_limit();
  for (const auto& [connections, target] : {std::pair{1U, 1.05}, {8U, 1.05}, {64U, 0.8}, {512U, 0.5}, {2000U, 0.5}}) {
    std::map<std::string, Cost> costs;
    for (int round = 0; round < rig.rounds; ++round) {
      for (const auto& [name, command] : clients(server, connections))
        observe(rig, server, command, connections, costs[name]);
    }
    const Cost& ours = costs["dictstorm"];
    const Cost& theirs = costs["sysbench"];
    const auto all = [&](Series Cost::* series, std::string_view unit) {
      Words parts;
      for (const char* name : {"dictstorm", "sysbench", "mysqlslap", "floor"})
        parts.push_back(fmt::format("{} {}", name, format_number(median(costs[name].*series))));
      return fmt::format("{}: {}", unit, fmt::join(parts, ", "));
    };
    const std::string at = count_of(connections, "connection");
    rig.scores.add("CPU a query against sysbench, " + at, Goal::at_most, target, ratios(ours.cpu_us, theirs.cpu_us),
                   "x", all(&Cost::cpu_us, "us"));
    rig.scores.add("Throughput against sysbench, " + at, Goal::at_least, 1, ratios(ours.per_second, theirs.per_second),
                   "x", all(&Cost::per_second, "a second"));
    if (connections == 512)
      rig.scores.add("Memory, " + at, Goal::at_most, 40, ours.megabytes, " MB", all(&Cost::megabytes, "MB"));
  }
}

void latency_cases(Rig& rig) {
  const CachedServer server(rig);
  Series engine;
  Series bare;
  Series sampled;
  Series unsampled;
  Series rate_error;
  Series probe_share;
  for (int round = 0; round < 2 * rig.rounds - 1; ++round) {
    engine.push_back(metric_value(measure(rig, server, "run --connections 1 --rate 500 --time 2"), "p50").value_or(0) *
                     1000);
    bare.push_back(bare_loop_p50_ms(server, {500}));
    const Result full_speed = measure(rig, server, "run --warmup 0.5 --time 2");
    sampled.push_back(rate_of(full_speed));
    unsampled.push_back(rate_of(measure(rig, server, "run --warmup 0.5 --time 2 --sample-interval 0")));
    double waited = 0;
    for (const auto& [name, probe] : full_speed.probes) waited += probe.seconds / static_cast<double>(probe.calls);
    probe_share.push_back(waited);
    const double half = std::round(unsampled.back() / 2);
    rate_error.push_back(
        100 * std::abs(rate_of(measure(rig, server, fmt::format("run --time 2 --rate {}", half))) / half - 1));
  }
  const auto percent_over = [](Series values) {
    for (double& value : values) value = 100 * (value - 1);
    return values;
  };
  rig.scores.add(
      "p50 added at 500 a second, against a bare blocking loop", Goal::at_most, 10, percent_over(ratios(engine, bare)),
      "%", fmt::format("{} against {}", format_seconds(median(engine) / 1000), format_seconds(median(bare) / 1000)));
  rig.scores.add("Error in the rate achieved, at half of capacity", Goal::at_most, 1, rate_error, "%",
                 fmt::format("about {} a second", format_number(median(unsampled) / 2)));
  rig.scores.add("Cost of default sampling to throughput", Goal::at_most, 2, percent_over(ratios(unsampled, sampled)),
                 "%", fmt::format("all probes together wait {} a second", format_seconds(median(probe_share))));
}

void memory_case(Rig& rig) {
  const CachedServer server(rig);
  const Process client({.arguments = dictstorm_command(server, "run --connections 512 --time 11m")});
  Series megabytes;
  for (int minute = 1; minute <= 10; ++minute) {
    if (!sleep_for(1min, rig.stop)) throw interrupted();
    megabytes.push_back(process_usage(client.pid()).value_or(ProcessUsage{}).resident_bytes / 1e6);
  }
  rig.scores.add("Memory after 10 minutes, 512 connections", Goal::at_most, 40, {megabytes.back()}, " MB",
                 fmt::format("{} MB after one minute", format_number(megabytes.front())));
}

}  // namespace dictstorm
