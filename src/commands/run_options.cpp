#include <algorithm>

#include "dictstorm/commands/confirmation.h"
#include "dictstorm/commands/outlook.h"
#include "dictstorm/commands/run.h"
#include "dictstorm/dataset/ddl_session.h"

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

Options job_options(JobsSpec& jobs) {
  return {
      repeating({"sweep", "SQL", "Send this once to every tenant beside the load, or to every table if it has {table}",
                 [&jobs](std::string_view text) {
                   one_statement(text, {});
                   if (const UserStatement sql(text); !sql.unknown_placeholders().empty())
                     throw usage_error("{} is not one of {}", sql.unknown_placeholders().front(), kPlaceholders);
                   jobs.sweeps.emplace_back(text);
                 }}),
      count_option("sweep-connections", "How many statements of a sweep run at once", jobs.sweep_connections, 1,
                   kMostConnections),
      repeating({"exec", "COMMAND", "Run this shell command once beside the load, such as a backup",
                 [&jobs](std::string_view text) {
                   if (trim(text).empty()) throw usage_error("the command is empty");
                   jobs.commands.emplace_back(text);
                 }}),
      {"jobs-at", "TIME", "When the sweeps and commands start (default: a third of the way through --time)",
       [&jobs](std::string_view text) { jobs.at = parse_duration(text); }}};
}

/// `--sql` and `--script` each need their share of a mix, and a share needs them.
void check_share(const Mix& mix, Kind kind, bool is_given) {
  const std::string_view name = type_of(kind).name;
  const bool named = std::ranges::count(mix, kind, &Share::kind) > 0;
  if (named && !is_given)
    throw usage_error("--mix has {0}, but there is no --{0}{1}", name, kind == Kind::sql ? " statement" : "");
  if (!named && is_given) throw usage_error("--{0} needs a share of --mix, as in --mix read=90,{0}=10", name);
}

void check_jobs(const RunSpec& spec) {
  if (spec.jobs.at && !spec.jobs.any()) throw usage_error("--jobs-at needs a job: --sweep or --exec");
  if (spec.jobs.at >= spec.replay.time)
    throw usage_error("--jobs-at is not before the end of --time, so the jobs would never start");
}

}  // namespace

void RunSpec::check() const {
  if (!existing.empty() && (schemas > 0 || dataset != RunSpec{}.dataset))
    throw usage_error("--existing chooses the tables; leave out {}", schemas > 0 ? "--schemas" : "--dataset");
  if (workload.allow_writes && workload.sql.empty() && workload.scripts.empty() && jobs.sweeps.empty())
    throw usage_error("--allow-writes is for your own SQL alone, and there is no --sql, --script or --sweep");
  if (!existing.empty()) require_no_made_up_changes(workload.mix);
  check_jobs(*this);
  if (workload.mix.empty() && (workload.sql.empty() || workload.scripts.empty())) return;
  check_share(workload.mix, Kind::sql, !workload.sql.empty());
  check_share(workload.mix, Kind::script, !workload.scripts.empty());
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
             switch_option("allow-writes",
                           "Let your own --sql, --script and --sweep change what dictstorm did not make",
                           workload.allow_writes),
             yes_option(spec.yes),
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
             repeating({"sql", "SQL", fmt::format("A statement of your own, with {}", kPlaceholders),
                        [&workload](std::string_view text) {
                          if (trim(text).empty()) throw usage_error("the statement is empty");
                          const UserStatement checked(text);
                          workload.sql.emplace_back(text);
                        }}),
             repeating({"script", "FILE[@WEIGHT]",
                        "A request: a file of SQL that runs on one connection, in one tenant",
                        [&spec](std::string_view text) {
                          spec.workload.scripts.push_back(read_script(text, spec.script_folder));
                        }}),
             choice_option("connect", "Keep the connections open, or open one for each operation", replay.connecting),
             switch_option("prepared", "Use server-side prepared statements", replay.prepared),
             switch_option("write-triggers", "Let writes go to tables that have triggers, which then run",
                           workload.write_triggers),
             count_option("loops", "How many event loops (default: one for every four cores)", replay.loops, 1, 256),
             choice_option("scheduling",
                           "How the kernel schedules the loops; batch costs less CPU, and can add to latency",
                           replay.scheduling)} +
         job_options(spec.jobs) +
         Options{costs_option(spec.costs, "Price the cure's memory by the costs in this result of capacity")} +
         profile_options(spec.profile_server, spec.profile_folder) + sampling_options(spec.sampling);
}

Options run_options_named(RunSpec& spec, std::initializer_list<std::string_view> names) {
  Options options = run_options(spec);
  std::erase_if(options, [&](const Option& option) { return !is_one_of(option.name, names); });
  return options;
}

}  // namespace dictstorm
