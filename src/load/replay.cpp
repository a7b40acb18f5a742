#include "dictstorm/load/replay.h"

#include <algorithm>

#include "dictstorm/base/log.h"
#include "dictstorm/base/threads.h"
#include "dictstorm/measure/merge.h"
#include "dictstorm/mysql/server_info.h"

namespace dictstorm {
namespace {

/// How long replies may take after the end. This is not measured time.
constexpr Duration kDrain = 2s;

/// On the database host, most cores belong to the server.
std::size_t default_loops(std::size_t connections) {
  return std::max<std::size_t>(1, std::min<std::size_t>(connections / 4, std::thread::hardware_concurrency() / 4));
}

/// A loop that waits for its turn finds several replies at once, and so wakes less often. That would delay a send at a
/// fixed rate, and with few connections it would leave the server idle.
bool runs_as_batch_work(const ReplaySpec& spec, std::size_t connections_a_loop) {
  if (spec.scheduling != Scheduling::automatic) return spec.scheduling == Scheduling::batch;
  return !spec.rate && spec.connecting == Connecting::pool && connections_a_loop >= 4;
}

void add_core_turns(Client& client, const std::optional<CoreTurns>& before, const std::optional<CoreTurns>& after) {
  if (!before || !after) return;
  client.core_wait_s = client.core_wait_s.value_or(0) + after->waited_s - before->waited_s;
  client.core_turns = client.core_turns.value_or(0) + after->turns - before->turns;
}

/// A connection's share of the statements that the server can still prepare. A tenth is left for other clients.
std::size_t prepared_statements_each(Connection& connection, std::size_t connections) {
  const std::uint64_t limit =
      whole_number<std::uint64_t>(connection.value("SELECT @@max_prepared_stmt_count")).value_or(0);
  const std::uint64_t in_use = whole_number<std::uint64_t>(connection.status("Prepared_stmt_count")).value_or(0);
  const std::uint64_t free = limit - std::min(in_use, limit);
  if (const std::uint64_t each = (free - free / 10) / connections; each > 0) return each;
  throw environment_error(
      "--prepared: the server has room for {} more prepared statements, too few for {} connections\n  Raise "
      "max_prepared_stmt_count, or lower --connections.",
      free, connections);
}

/// Has the server parse each statement of the scripts, without running any.
void check_syntax(Connection& connection, const Workload& workload) {
  Random random(1, 1);
  for (const Script& script : workload.scripts()) {
    for (std::size_t index = 0; index < script.statements.size(); ++index) {
      // Without a default schema, the server would complain of that and look no further.
      if (index == 0 && connection.send_use(workload.tables().schema_name(0)).error == 0) connection.receive();
      Operation operation;
      script.statements[index].sql.fill(workload.tables(), {}, 1, random, operation);
      if (connection.send_prepare(operation.statement(0)).error == 0 && connection.receive().error == ER_PARSE_ERROR)
        throw usage_error("{}: {}", script.place_of(index), connection.last_error());
    }
  }
}

}  // namespace

Load load_of(const Workload& workload, Connecting connecting) {
  // Many handshakes at once take long on a healthy server too.
  if (!workload.has(&OperationType::is_short) || connecting == Connecting::per_request) return Load::long_operations;
  return workload.has(&OperationType::is_short, false) ? Load::mixed_operations : Load::short_operations;
}

Replay::Replay(const Target& target, const Workload& workload, const ReplaySpec& spec, Team& team,
               const std::stop_token& stop)
    : target_(target), workload_(workload), spec_(spec), team_(team), stop_(stop), cut_off_(stop) {
  if (spec.prepared || !workload.scripts().empty()) {
    Connection connection = connect({}, stop);
    if (spec.prepared) most_prepared_ = prepared_statements_each(connection, spec.connections);
    check_syntax(connection, workload);
  }
  require_open_files(team.share_of(spec.connections));
  if (spec.connecting == Connecting::pool)
    connections_ = open_pool(target, team.share_of(spec.connections), cut_off_.token());
  for (Connection& connection : connections_) prepare(connection);
}

void Replay::prepare(Connection& connection) const {
  if (workload_.is_read_only()) connection.execute("SET SESSION TRANSACTION READ ONLY");
  if (!workload_.has(&OperationType::writes_rows) && !workload_.has(&OperationType::makes_tables)) {
    prepare_plain_session(connection);
    return;
  }
  prepare_session(connection);
}

Connection Replay::connect(const std::string& schema, const std::stop_token& stop) const {
  Target target = target_;
  target.schema = schema;
  Connection connection(target, stop);
  prepare(connection);
  return connection;
}

Connection Replay::reconnect(const std::stop_token& stop) {
  try {
    return connect({}, stop);
  } catch (const Error& error) {
    if (stop.stop_requested()) throw;
    const auto* refusal = dynamic_cast<const SqlError*>(&error);
    const ErrorCount failure{refusal != nullptr ? refusal->code() : 0, 1,
                             std::string(split(error.what(), '\n').front())};
    const std::scoped_lock lock(reconnect_mutex_);
    if (std::ranges::count(reconnect_errors_, failure.code, &ErrorCount::code) == 0)
      log_warning("a lost connection could not be replaced, and is tried again: {}", failure.message);
    add_errors(reconnect_errors_, failure);
    throw;
  }
}

Result Replay::run(Collector& collector) {
  const std::size_t fewest = spec_.connections / team_.size();
  // At a fixed rate each loop shares its connections among the kinds, and needs one for each.
  const std::size_t most_loops = spec_.rate ? std::max<std::size_t>(fewest / workload_.mix().size(), 1) : fewest;
  const std::size_t loops = std::stoul(
      team_.from_leader(std::to_string(std::min(spec_.loops == 0 ? default_loops(fewest) : spec_.loops, most_loops))));
  std::vector<std::vector<Connection>> shares(loops);
  for (std::size_t index = 0; index < connections_.size(); ++index)
    shares[index % loops].push_back(std::move(connections_[index]));
  std::vector<Recorder*> recorders(loops);
  std::ranges::generate(recorders, [&] { return &collector.add_recorder(); });
  TouchedTables touched(workload_.tables().size());

  const CommonStart line = start_together(team_);
  const TimePoint origin = line.time + spec_.warmup;
  LoopPlan plan{.workload = &workload_,
                .rate = spec_.rate,
                .streams = loops * team_.size(),
                .start = line.time,
                .origin = origin,
                .end = origin + spec_.time,
                .reconnect = [this](const std::stop_token& token) { return reconnect(token); },
                .most_prepared = most_prepared_};
  if (spec_.connecting == Connecting::per_request)
    plan.connect = [this](const std::string& schema, const std::stop_token& token) { return connect(schema, token); };
  std::deque<RequestTally> requests;
  while (requests.size() < loops) requests.emplace_back(workload_);
  collector.start(origin);
  std::vector<LoopTotals> totals(loops);
  std::vector<std::pair<std::optional<CoreTurns>, std::optional<CoreTurns>>> turns(loops);
  std::atomic<bool> ran_as_batch_work = false;
  TimePoint end;
  {
    const std::jthread deadline = named_thread("deadline", [&](const std::stop_token& done) {
      if (sleep_for(plan.end + kDrain - Clock::now(), done)) cut_off_.request();
    });
    run_parallel("loop", loops, cut_off_.token(), [&](std::size_t loop, const std::stop_token& stop) {
      LoopPlan mine = plan;
      mine.stream = loop * team_.size() + team_.rank();
      mine.at_once = (team_.share_of(spec_.connections) + loops - 1 - loop) / loops;
      mine.requests = &requests[loop];
      const std::stop_callback shut_sockets(stop, [this] { cut_off_.request(); });
      if (runs_as_batch_work(spec_, fewest / loops) && schedule_as_batch_work()) ran_as_batch_work = true;
      turns[loop].first = core_turns();
      totals[loop] = run_event_loop(mine, std::move(shares[loop]), *recorders[loop], touched, stop);
      turns[loop].second = core_turns();
    });
    end = Clock::now();
  }

  Result result = collector.finish(end);
  result.complete = !stop_.stop_requested();
  LoopTotals all;
  for (const LoopTotals& loop : totals) {
    all = {all.backlog + loop.backlog, all.unfinished + loop.unfinished, std::max(all.busy_share, loop.busy_share)};
  }
  if (spec_.rate) result.totals.backlog = all.backlog;
  result.totals.unfinished = all.unfinished;
  for (std::size_t loop = 1; loop < loops; ++loop) requests.front().add(requests[loop]);
  requests.front().write_statements(result, team_.size() > 1);
  if (plan.connect) requests.front().write_connects(result.totals, team_.size() > 1);
  if (spec_.prepared) result.totals.prepares = requests.front().prepares();
  result.client.busiest_loop_share = all.busy_share;
  result.client.blocked_s = 0;
  for (const auto& [before, after] : turns) add_core_turns(result.client, before, after);
  result.settings["scheduling"] = names_of(Scheduling{})[ran_as_batch_work ? Scheduling::batch : Scheduling::normal];
  result.reconnect_errors = reconnect_errors_;
  result.settings["loops"] = std::to_string(loops);
  if (team_.size() > 1) {
    for (const std::string& theirs : team_.exchange(touched.bytes())) touched.add(theirs);
    merge_across(team_, result, collector, line);
  }
  // Which tables a script's own names open is known only to the server.
  if (workload_.scripts().empty()) result.totals.distinct_tables = touched.count();
  result.totals.distinct_tables_estimated = touched.is_estimate();
  return result;
}

}  // namespace dictstorm
