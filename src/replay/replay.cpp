#include "dictstorm/replay/replay.h"

#include <algorithm>

#include "dictstorm/base/log.h"
#include "dictstorm/base/parallel.h"
#include "dictstorm/db/plain_session.h"
#include "dictstorm/db/server_info.h"
#include "dictstorm/measure/merge.h"

namespace dictstorm {

namespace {

/// How long replies may take after the end. This is not measured time.
constexpr Duration kDrain = 2s;

/// On the database host, most cores belong to the server.
std::size_t default_loops(std::size_t connections) {
  return std::max<std::size_t>(1, std::min<std::size_t>(connections / 4, std::thread::hardware_concurrency() / 4));
}

}  // namespace

Load load_of(const Workload& workload) {
  if (!workload.has(&OperationType::is_short)) return Load::long_operations;
  return workload.has(&OperationType::is_short, false) ? Load::mixed_operations : Load::short_operations;
}

Replay::Replay(const Target& target, const Workload& workload, const ReplaySpec& spec, Team& team,
               const std::stop_token& stop)
    : target_(target),
      workload_(workload),
      spec_(spec),
      team_(team),
      stop_(stop),
      cut_off_(stop),
      connections_(open_pool(target, team.share_of(spec.connections), cut_off_.token())) {
  for (Connection& connection : connections_) prepare(connection);
}

void Replay::prepare(Connection& connection) const {
  if (workload_.is_read_only()) connection.execute("SET SESSION TRANSACTION READ ONLY");
  if (!workload_.has(&OperationType::writes_rows) && !workload_.has(&OperationType::makes_tables)) {
    prepare_plain_session(connection);
    return;
  }
  prepare_session(connection);
  // Made-up rows need not have parents.
  if (workload_.shape().blueprint.has_foreign_keys) connection.execute("SET foreign_key_checks=0");
}

Connection Replay::reconnect(const std::stop_token& stop) {
  try {
    Connection connection(target_, stop);
    prepare(connection);
    return connection;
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

  const StartingLine line = start_together(team_);
  const TimePoint origin = line.time + spec_.warmup;
  const LoopPlan plan{.workload = &workload_,
                      .rate = spec_.rate,
                      .streams = loops * team_.size(),
                      .start = line.time,
                      .origin = origin,
                      .end = origin + spec_.time,
                      .reconnect = [this](const std::stop_token& token) { return reconnect(token); }};
  collector.start(origin);
  std::vector<LoopTotals> totals(loops);
  TimePoint end;
  {
    const std::jthread deadline = named_thread("deadline", [&](const std::stop_token& done) {
      if (sleep_for(plan.end + kDrain - Clock::now(), done)) cut_off_.request();
    });
    run_parallel("loop", loops, cut_off_.token(), [&](std::size_t loop, const std::stop_token& stop) {
      LoopPlan mine = plan;
      mine.stream = loop * team_.size() + team_.rank();
      const std::stop_callback shut_sockets(stop, [this] { cut_off_.request(); });
      totals[loop] = run_event_loop(mine, std::move(shares[loop]), *recorders[loop], touched, stop);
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
  result.client.busiest_loop_share = all.busy_share;
  result.client.blocked_s = 0;
  result.reconnect_errors = reconnect_errors_;
  result.settings["loops"] = std::to_string(loops);
  if (team_.size() > 1) {
    for (const std::string& theirs : team_.exchange(touched.bytes())) touched.add(theirs);
    merge_across(team_, result, collector, line);
  }
  result.totals.distinct_tables = touched.count();
  result.totals.distinct_tables_estimated = touched.is_estimate();
  return result;
}

}  // namespace dictstorm
