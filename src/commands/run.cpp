#include "dictstorm/commands/run.h"

#include <algorithm>
#include <random>

#include "dictstorm/base/log.h"
#include "dictstorm/commands/confirmation.h"
#include "dictstorm/commands/outlook.h"
#include "dictstorm/dataset/catalog.h"
#include "dictstorm/dataset/ddl_session.h"
#include "dictstorm/dataset/manifest.h"
#include "dictstorm/load/listed_tables.h"
#include "dictstorm/load/statement_guard.h"
#include "dictstorm/probe/inventory.h"
#include "dictstorm/probe/profiler.h"
#include "dictstorm/report/progress.h"
#include "dictstorm/result/costs.h"
#include "dictstorm/result/findings.h"
#include "dictstorm/result/metrics.h"

namespace dictstorm {
namespace {

Settings settings_of(const RunSpec& spec, const WorkloadSpec& workload) {
  const AccessPattern& pattern = workload.pattern;
  Texts settings{{"distribution", std::string(names_of(pattern.distribution)[pattern.distribution])},
                 {"skew", std::string(names_of(workload.skew)[workload.skew])},
                 {"seed", std::to_string(pattern.seed)},
                 {"connections", std::to_string(spec.replay.connections)},
                 {"time", format_seconds(to_seconds(spec.replay.time))}};
  if (pattern.distribution == Distribution::pareto) settings["pareto-h"] = fmt::to_string(pattern.pareto_h);
  if (pattern.distribution == Distribution::zipfian) settings["zipf-exponent"] = fmt::to_string(pattern.zipf_exponent);

  if (!workload.sql.empty()) settings["sql"] = fmt::to_string(fmt::join(workload.sql, "; "));
  for (const ScriptSource& script : workload.scripts) settings["script " + script.name()] = script.identity();
  if (spec.replay.connecting == Connecting::per_request) settings["connect"] = "per-request";
  if (spec.replay.prepared) settings["prepared"] = "on";
  if (spec.jobs.any()) settings["jobs-at"] = format_seconds(to_seconds(spec.jobs.start_in(spec.replay.time)));
  if (!spec.jobs.sweeps.empty()) {
    settings["sweep"] = fmt::to_string(fmt::join(spec.jobs.sweeps, "; "));
    settings["sweep-connections"] = std::to_string(spec.jobs.sweep_connections);
  }
  return {.rate = spec.replay.rate,
          .warmup_s = to_seconds(spec.replay.warmup),
          .existing = spec.existing,
          .allow_writes = workload.allow_writes,
          .profile_server = spec.profile_server,
          .shown = settings};
}

/// With its shape cut to the first `schemas`, unless that is 0.
Manifest usable_manifest(Connection& connection, const std::string& dataset, std::uint64_t schemas) {
  Manifest manifest = require_manifest(connection, dataset);
  if (schemas > manifest.shape.schemas)
    throw usage_error("--schemas: the dataset '{}' has only {}", dataset, count_of(manifest.shape.schemas, "schema"));
  if (schemas > 0) manifest.shape.schemas = schemas;
  if (!manifest.progress.dropping && manifest.progress.created >= manifest.shape.total_tables()) return manifest;
  if (manifest.progress.dropping)
    throw environment_error("the dataset '{}' is partly dropped\n  Finish with {}, and create it again.", dataset,
                            suggested_command("drop --dataset " + dataset, connection.flags()));
  throw environment_error(
      "the dataset '{}' is unfinished: {} of {} exist\n  Run the create command that began it again.", dataset,
      format_count(manifest.progress.created), count_of(manifest.shape.total_tables(), "table"));
}

/// What a run sends, and how its result describes the tables.
struct Subject {
  Workload workload;
  DatasetSummary tables;
  Width width;
};

Subject own_dataset(Connection& connection, const RunSpec& spec, WorkloadSpec workload) {
  Manifest manifest = usable_manifest(connection, spec.dataset, spec.schemas);
  // A manifest of 0.1.0 has the columns, and not their constraints.
  const bool writes =
      std::ranges::any_of(workload.mix, [](const Share& part) { return type_of(part.kind).writes_rows; });
  if (writes && !manifest.shape.blueprint.constraints_known) learn_columns(connection, manifest.shape);
  DatasetSummary summary = summarise(manifest.shape);
  const SchemaTraits traits = traits_of(manifest.shape);
  summary.never_evicted = traits.counts.never_evicted * summary.schemas;
  summary.cache_entries = traits.counts.cache_entries * summary.schemas;
  return {
      {manifest.shape, std::move(workload), fmt::format("{}{:08x}_", manifest.churn_prefix(), std::random_device()())},
      summary,
      traits.width};
}

/// Refuses SQL that could change what dictstorm did not make. With --allow-writes, it asks before a sweep does so.
void check_users_sql(Connection& connection, const RunSpec& spec, const Workload& workload,
                     const std::stop_token& stop) {
  if (workload.statements().empty() && workload.scripts().empty() && spec.jobs.sweeps.empty()) return;
  StatementGuard guard(connection, workload);
  const auto check = [&](const std::string& place, const UserStatement& statement, bool is_for_each_tenant) {
    if (const std::string tenant = is_for_each_tenant ? guard.fixed_tenant_in(statement) : ""; !tenant.empty())
      throw usage_error("{}: it names the tenant {}, so it would go there every time\n  Write {{schema}} in its place.",
                        place, on_one_line(tenant));
    if (const std::string reason = spec.workload.allow_writes ? "" : guard.why_refused(statement); !reason.empty())
      throw usage_error("{}: {}\n  Nothing was sent. To send it all the same, pass --allow-writes.", place, reason);
  };
  for (const UserStatement& statement : workload.statements()) check("--sql", statement, false);
  for (const Script& script : workload.scripts()) {
    for (std::size_t index = 0; index < script.statements.size(); ++index)
      check(script.place_of(index), script.statements[index].sql, true);
  }
  for (const std::string& sql : spec.jobs.sweeps) {
    const UserStatement statement(sql);
    check("--sweep", statement, true);
    if (!spec.workload.allow_writes || spec.yes || guard.why_refused(statement).empty()) continue;
    require_confirmation(fmt::format("Send {}?", describe_sweep(statement, workload.tables())), stop);
  }
}

Subject existing_tables(Connection& connection, const RunSpec& spec, WorkloadSpec workload, Team& team) {
  const std::shared_ptr<ListedTables> tables = list_tables(connection, spec.existing);
  const std::vector<std::string> lists = team.exchange(std::to_string(tables->identity()));
  if (std::ranges::count(lists, lists.front()) != std::ssize(lists))
    throw environment_error("the tables changed while the ranks were listing them\n  Run the same command again.");
  return {
      Workload::over_listed(tables, std::move(workload)),
      {.name = spec.existing, .schemas = tables->schemas(), .tables = tables->size(), .definition = "existing tables"},
      read_width(connection, spec.existing)};
}

/// The cure has to hold the server's other tables too. A dataset's own are known from its shape, and need no counting.
void count_entries_for_the_cure(const Context& context, const Shape& shape, DatasetSummary& tables) {
  const auto is_another = [&](const std::string& schema) {
    return index_in_name(schema, shape.name + "_").value_or(shape.schemas) >= shape.schemas;
  };
  tables.evictable_on_server = tables.cache_entries.value_or(tables.tables) - tables.never_evicted.value_or(0);
  try {
    ServerSession session = context.connect();
    tables.evictable_on_server = count_evictable_entries(session.connection, is_another) +
                                 (tables.cache_entries ? *tables.evictable_on_server : 0);
  } catch (const Error& error) {
    if (!context.stop.stop_requested())
      log_warning("the cure leaves out the server's other tables, which could not be counted: {}", error.what());
  }
}

/// Options that are valid, and probably not what was meant.
void warn_about_unused_options(const WorkloadSpec& workload) {
  const AccessPattern& pattern = workload.pattern;
  if (pattern.pareto_h != AccessPattern{}.pareto_h && pattern.distribution != Distribution::pareto)
    log_warning("--pareto-h does nothing without --distribution pareto");
  if (pattern.zipf_exponent != AccessPattern{}.zipf_exponent && pattern.distribution != Distribution::zipfian)
    log_warning("--zipf-exponent does nothing without --distribution zipfian");
  for (const std::string& statement : workload.sql) {
    const UserStatement parsed(statement);
    for (const std::string& word : parsed.unknown_placeholders())
      log_warning("--sql: {} is sent as written; the placeholders are {}", word, kPlaceholders);
  }
}

}  // namespace

Measured run_workload(const Context& context, const RunSpec& spec, const fs::path& journal) {
  Team& team = context.team;
  if (spec.replay.connections < team.size()) throw usage_error("--connections is less than the number of ranks");
  if (team.size() > 1 && spec.jobs.any())
    throw usage_error("--sweep and --exec need a run on one host, and not over MPI");
  if (team.leads() && !context.quiet) warn_about_unused_options(spec.workload);
  if (team.leads() && !spec.existing.empty()) {
    log_warning(
        "this run tries to provoke a stall, and that stops every client of the server. Use a copy, such as a restored "
        "backup; beside production, use inspect or watch.");
  }
  std::optional session(context.connect());
  const ServerInfo server = session->server;
  WorkloadSpec workload_spec = spec.workload;
  workload_spec.dialect = server.dialect();
  workload_spec.pattern.seed =
      std::stoull(team.from_leader(std::to_string(spec.seed.value_or(std::random_device()()))));
  const Subject subject = spec.existing.empty() ? own_dataset(session->connection, spec, workload_spec)
                                                : existing_tables(session->connection, spec, workload_spec, team);
  const Workload& workload = subject.workload;
  if (team.leads()) check_users_sql(session->connection, spec, workload, context.stop);
  session.reset();
  refuse_live_server(context, spec.sampling, 0);
  ReplaySpec replay_spec = spec.replay;
  replay_spec.loops = std::stoul(team.from_leader(std::to_string(count_loops(spec.replay, workload, team.size()))));
  Replay replay(context.target, workload, replay_spec, context.stop, team.share());

  const fs::path profile_folder = profile_folder_for(spec.profile_folder, journal);
  std::optional<Profiler> profiler;
  if (spec.profile_server && team.leads()) profiler.emplace(server.process, profile_folder, context.stop);

  Result header = result_header("run", context, server);
  if (!spec.seed && !header.command_line.empty())
    header.command_line += fmt::format(" --seed {}", workload_spec.pattern.seed);
  header.dataset = subject.tables;
  header.dataset->unwritten = workload.unwritten();
  header.estimates.costs = spec.costs;
  header.settings = settings_of(spec, workload_spec);
  header.settings.shown["mix"] = workload.describe_mix();
  CollectorSpec collecting{
      .load = load_of(workload, spec.replay.connecting), .planned = spec.replay.time, .journal = journal};
  for (std::size_t part = 0; part < workload.mix().size(); ++part) collecting.kinds.push_back(workload.name_of(part));
  if (team.leads() && !context.quiet) {
    log_info("running over {} for {}{}{}", count_of(subject.tables.tables, "table"), header.settings.shown["time"],
             spec.replay.warmup > 0s ? ", after a warm-up of " + format_seconds(header.settings.warmup_s) : "",
             team.size() > 1 ? "; the lines show rank 0's share" : "");
  }
  Jobs jobs(spec.jobs, context.target, workload, context.stop);
  if (spec.jobs.any()) {
    collecting.on_start = [&](TimePoint origin) { jobs.start(origin, spec.jobs.start_in(spec.replay.time)); };
    collecting.on_end = [&] { jobs.end(); };
    collecting.shows_histograms = true;
  }
  collecting.on_interval = [&](Interval& interval, const std::optional<Sample>& sample) {
    const std::string running = spec.jobs.any() ? jobs.note(interval) : "";
    if (team.leads() && !context.quiet && interval.seconds > 0) log_line(run_line(interval, sample) + running);
  };

  Result result;
  {
    Measurement measurement(context, server, spec.sampling, std::move(collecting), std::move(header));
    const CommonStart start = start_together(team);
    result = replay.run(measurement.collector(), start.time);
    if (team.size() > 1) {
      for (const std::string& theirs : team.exchange(replay.touched().bytes())) replay.touched().add(theirs);
      merge_across(team, result, measurement.collector(), start);
      if (result.totals.distinct_tables) result.totals.distinct_tables = replay.touched().count();
    }
    if (ended_in_stall(result, Cause::dictionary_eviction) && team.leads() && !context.stop.stop_requested())
      log_info("the run is over; the cure needs a count of the server's tables, which waits for the stall to end");
  }
  jobs.write_to(result);
  if (result.dataset && team.leads() &&
      std::ranges::count(result.stalls, Cause::dictionary_eviction, &Stall::cause) > 0) {
    count_entries_for_the_cure(context, workload.shape(), *result.dataset);
    if (!result.estimates.costs) result.estimates.costs = typical_costs(subject.width, server.dialect());
  }
  add_findings(result);
  Measured measured{.failure = failure_of(result)};
  try {
    if (profiler) profiler->finish(result.stalls, context.stop);
    if (profiler) log_info("the profile is in {}", profile_folder.string());
  } catch (const Error& error) {
    measured.failure = error;
  }
  measured.result = std::move(result);
  return measured;
}

}  // namespace dictstorm
