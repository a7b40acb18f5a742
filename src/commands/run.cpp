#include "dictstorm/commands/run.h"

#include <algorithm>
#include <random>

#include "dictstorm/analysis/findings.h"
#include "dictstorm/base/log.h"
#include "dictstorm/commands/outlook.h"
#include "dictstorm/dataset/ddl_session.h"
#include "dictstorm/dataset/manifest_store.h"
#include "dictstorm/inventory/inventory.h"
#include "dictstorm/inventory/listing.h"
#include "dictstorm/outlook/costs.h"
#include "dictstorm/probe/profiler.h"
#include "dictstorm/report/progress.h"

namespace dictstorm {

namespace {

Option number_option(std::string name, std::string help, double above, double below,
                     const std::function<void(double)>& set) {
  return {std::move(name), "N", std::move(help), [=](std::string_view text) {
            const double value = parse_number(text);
            if (value <= above || value >= below)
              throw usage_error("'{}' is not above {} and below {}", text, above, below);
            set(value);
          }};
}

Texts settings_of(const RunSpec& spec, const WorkloadSpec& workload) {
  const AccessPattern& pattern = workload.pattern;
  Texts settings{{"distribution", std::string(names_of(pattern.distribution)[pattern.distribution])},
                 {"skew", std::string(names_of(workload.skew)[workload.skew])},
                 {"seed", std::to_string(pattern.seed)},
                 {"connections", std::to_string(spec.replay.connections)},
                 {"time", format_seconds(to_seconds(spec.replay.time))},
                 {"warmup", format_seconds(to_seconds(spec.replay.warmup))}};
  if (pattern.distribution == Distribution::pareto) settings["pareto-h"] = fmt::to_string(pattern.pareto_h);
  if (pattern.distribution == Distribution::zipfian) settings["zipf-exponent"] = fmt::to_string(pattern.zipf_exponent);
  if (spec.replay.rate) settings["rate"] = fmt::to_string(*spec.replay.rate);
  if (!spec.existing.empty()) settings["existing"] = spec.existing;
  if (workload.allow_writes) settings["allow-writes"] = "on";
  if (spec.profile_server) settings["profile-server"] = "on";
  if (!workload.sql.empty()) settings["sql"] = fmt::to_string(fmt::join(workload.sql, "; "));
  return settings;
}

/// With its shape cut to the first `schemas`, unless that is 0.
Manifest usable_manifest(Connection& connection, const std::string& dataset, std::uint64_t schemas) {
  Manifest manifest = require_manifest(connection, dataset);
  if (schemas > manifest.shape.schemas)
    throw usage_error("--schemas: the dataset '{}' has only {}", dataset, count_of(manifest.shape.schemas, "schema"));
  if (schemas > 0) manifest.shape.schemas = schemas;
  if (!manifest.progress.dropping && manifest.progress.created >= manifest.shape.total_tables()) return manifest;
  if (manifest.progress.dropping)
    throw environment_error("the dataset '{}' is partly dropped\n  Finish with `dictstorm drop`, and create it again.",
                            dataset);
  throw environment_error(
      "the dataset '{}' is unfinished: {} of {} exist\n  Run the same `dictstorm create` again to finish it.", dataset,
      format_count(manifest.progress.created), count_of(manifest.shape.total_tables(), "table"));
}

/// What a run sends, and how its result describes the tables.
struct Subject {
  Workload workload;
  DatasetSummary tables;
};

Subject own_dataset(Connection& connection, const RunSpec& spec, WorkloadSpec workload) {
  const Manifest manifest = usable_manifest(connection, spec.dataset, spec.schemas);
  DatasetSummary summary = summarise(manifest.shape);
  const Tenant tenant = tenant_of(manifest.shape);
  summary.never_evicted = static_cast<std::uint64_t>(tenant.never_evicted) * summary.schemas;
  summary.cache_entries =
      static_cast<std::uint64_t>(tenant.evictable_entries + tenant.never_evicted + tenant.hidden_entries) *
      summary.schemas;
  return {
      {manifest.shape, std::move(workload), fmt::format("{}{:08x}_", manifest.churn_prefix(), std::random_device()())},
      summary};
}

Subject existing_tables(Connection& connection, const RunSpec& spec, WorkloadSpec workload, Team& team) {
  for (const std::string& statement : workload.sql) {
    if (!workload.allow_writes) require_harmless_when_read_only(statement, connection.dialect());
  }
  const std::shared_ptr<ListedTables> tables = list_tables(connection, spec.existing);
  const std::vector<std::string> lists = team.exchange(std::to_string(tables->identity()));
  if (std::ranges::count(lists, lists.front()) != std::ssize(lists))
    throw environment_error("the tables changed while the ranks were listing them\n  Run the same command again.");
  return {
      Workload::over_listed(tables, std::move(workload)),
      {.name = spec.existing, .schemas = tables->schemas(), .tables = tables->size(), .definition = "existing tables"}};
}

/// The cure has to hold the server's other tables too. A dataset's own are known from its shape, and need no counting.
void count_entries_for_the_cure(const Context& context, const Shape& shape, DatasetSummary& tables) {
  const auto is_another = [&](const std::string& schema) {
    return index_in_name(schema, shape.name + "_").value_or(shape.schemas) >= shape.schemas;
  };
  tables.evictable_on_server = tables.cache_entries.value_or(tables.tables) - tables.never_evicted.value_or(0);
  try {
    Contact contact(context);
    tables.evictable_on_server = count_evictable_entries(contact.connection, is_another) +
                                 (tables.cache_entries ? *tables.evictable_on_server : 0);
  } catch (const Error& error) {
    if (!context.stop.stop_requested())
      log_warning("the cure leaves out the server's other tables, which could not be counted: {}", error.what());
  }
}

/// Options that are valid, and probably not what was meant.
void warn_of_slips(const WorkloadSpec& workload) {
  const AccessPattern& pattern = workload.pattern;
  if (pattern.pareto_h != AccessPattern{}.pareto_h && pattern.distribution != Distribution::pareto)
    log_warning("--pareto-h does nothing without --distribution pareto");
  if (pattern.zipf_exponent != AccessPattern{}.zipf_exponent && pattern.distribution != Distribution::zipfian)
    log_warning("--zipf-exponent does nothing without --distribution zipfian");
  for (const std::string& statement : workload.sql) {
    for (auto rest = text_after(statement, "{"); rest; rest = text_after(*rest, "{")) {
      const std::string_view word = rest->substr(0, rest->find('}'));
      const bool is_name =
          !word.empty() && std::ranges::all_of(word, [](unsigned char c) { return std::isalpha(c) != 0 || c == '_'; });
      if (is_name && word != "schema" && word != "table" && word != "id")
        log_warning("--sql: {{{}}} is sent as written; the placeholders are {{schema}}, {{table}} and {{id}}", word);
    }
  }
}

}  // namespace

void RunSpec::check() const {
  if (existing.empty() && workload.allow_writes)
    throw usage_error("--allow-writes is for --existing; on a dataset, --sql can always write");
  if (!existing.empty() && (schemas > 0 || dataset != RunSpec{}.dataset))
    throw usage_error("--existing chooses the tables; leave out {}", schemas > 0 ? "--schemas" : "--dataset");
  if (workload.allow_writes && workload.sql.empty())
    throw usage_error("--allow-writes is for your own SQL alone, and there is no --sql");
  if (!existing.empty()) require_no_made_up_changes(workload.mix);
  if (workload.mix.empty()) return;
  const bool named = std::ranges::count(workload.mix, Kind::sql, &Share::kind) > 0;
  if (named && workload.sql.empty()) throw usage_error("--mix has sql, but there is no --sql statement");
  if (!named && !workload.sql.empty()) throw usage_error("--sql needs a share of --mix, as in --mix read=90,sql=10");
}

Options run_options(RunSpec& spec) {
  WorkloadSpec& workload = spec.workload;
  ReplaySpec& replay = spec.replay;
  return Options{
             dataset_option(spec.dataset),
             count_option("schemas", "Use only the dataset's first N schemas", spec.schemas, 1, 1'000'000'000),
             pattern_option(
                 "Replay on the tables of the schemas that match this, such as 'shop\\_%', and not on a dataset",
                 spec.existing),
             switch_option("allow-writes", "With --existing, let your own --sql write", workload.allow_writes),
             duration_option("time", "How long to measure", replay.time, 10ms),
             duration_option("warmup", "How long to run first without measuring", replay.warmup, 0s),
             count_option("connections", "How many connections", replay.connections, 1, kMostConnections),
             number_option("rate", "Operations a second, on a fixed schedule (default: as fast as answers come)", 0,
                           1e9, [&replay](double rate) { replay.rate = rate; }),
             choice_option("distribution", "How tables are picked", workload.pattern.distribution),
             number_option(
                 "pareto-h",
                 "With pareto, this fraction of the tables gets all but that fraction of the accesses (default 0.2)", 0,
                 1, [&workload](double h) { workload.pattern.pareto_h = h; }),
             number_option("zipf-exponent", "With zipfian, the exponent (default 0.8)", 0, 10,
                           [&workload](double s) { workload.pattern.zipf_exponent = s; }),
             choice_option("skew", "What the distribution picks: tables, or a schema and then any of its tables",
                           workload.skew),
             {"seed", "N", "Repeat an earlier run's operations (default: random, and recorded)",
              [&spec](std::string_view text) { spec.seed = parse_count(text); }},
             {"mix", "KIND=WEIGHT,...",
              fmt::format("Kinds of operation: {} (default read)", fmt::join(kind_names(), ", ")),
              [&workload](std::string_view text) { workload.mix = parse_mix(text); }},
             repeating({"sql", "SQL", "A statement of your own, with {schema}, {table} and {id}",
                        [&workload](std::string_view text) {
                          if (trim(text).empty()) throw usage_error("the statement is empty");
                          workload.sql.emplace_back(text);
                        }}),
             switch_option("write-triggers", "Let writes go to tables that have triggers, which then run",
                           workload.write_triggers),
             count_option("loops", "How many event loops (default: one for every four cores)", replay.loops, 1, 256)} +
         Options{costs_option(spec.costs, "Price the cure's memory by the costs in this result of capacity")} +
         profile_options(spec.profile_server, spec.profile_folder) + sampling_options(spec.sampling);
}

Options run_options_named(RunSpec& spec, std::initializer_list<std::string_view> names) {
  Options options = run_options(spec);
  std::erase_if(options, [&](const Option& option) { return !is_one_of(option.name, names); });
  return options;
}

Measured run_workload(const Context& context, const RunSpec& spec, const fs::path& journal) {
  Team& team = context.team;
  if (spec.replay.connections < team.size()) throw usage_error("--connections is less than the number of ranks");
  if (team.leads() && !context.quiet) warn_of_slips(spec.workload);
  if (team.leads() && !spec.existing.empty()) {
    log_warning(
        "this run tries to provoke a stall, and that stops every client of the server. Use a copy, such as a restored "
        "backup; beside production, use inspect or watch.");
  }
  std::optional<Contact> contact(context);
  const ServerInfo server = contact->server;
  WorkloadSpec workload_spec = spec.workload;
  workload_spec.pattern.seed =
      std::stoull(team.from_leader(std::to_string(spec.seed.value_or(std::random_device()()))));
  const auto [workload, tables] = spec.existing.empty()
                                      ? own_dataset(contact->connection, spec, workload_spec)
                                      : existing_tables(contact->connection, spec, workload_spec, team);
  contact.reset();
  Replay replay(context.target, workload, spec.replay, team, context.stop);

  const fs::path profile_folder = profile_folder_for(spec.profile_folder, journal);
  std::optional<Profiler> profiler;
  if (spec.profile_server && team.leads()) profiler.emplace(server.process, profile_folder, context.stop);

  Result header = result_header("run", context, server);
  if (!spec.seed && !header.command_line.empty())
    header.command_line += fmt::format(" --seed {}", workload_spec.pattern.seed);
  header.dataset = tables;
  header.costs = spec.costs;
  header.settings = settings_of(spec, workload_spec);
  header.settings["mix"] = describe(workload.mix());
  CollectorSpec collecting{.load = load_of(workload), .planned = spec.replay.time, .journal = journal};
  for (const Share& part : workload.mix()) collecting.kinds.emplace_back(type_of(part.kind).name);
  if (team.leads() && !context.quiet) {
    log_info("running over {} for {}{}{}", count_of(tables.tables, "table"), header.settings["time"],
             spec.replay.warmup > 0s ? ", after a warm-up of " + header.settings["warmup"] : "",
             team.size() > 1 ? "; the lines show rank 0's share" : "");
    collecting.on_interval = [](Interval& interval, const std::optional<Sample>& sample) {
      if (interval.seconds > 0) log_line(run_line(interval, sample));
    };
  }

  Result result;
  {
    Measurement measurement(context, server, spec.sampling, std::move(collecting), std::move(header));
    result = replay.run(measurement.collector());
  }
  if (result.dataset && team.leads() &&
      std::ranges::count(result.stalls, Cause::dictionary_eviction, &Stall::cause) > 0) {
    count_entries_for_the_cure(context, workload.shape(), *result.dataset);
    if (!result.costs)
      result.costs = typical_costs(spec.existing.empty() ? width_of(workload.shape()) : Width{}, server.dialect());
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
