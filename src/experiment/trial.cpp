#include "dictstorm/experiment/trial.h"

#include <unistd.h>

#include "dictstorm/base/log.h"
#include "dictstorm/base/process.h"
#include "dictstorm/commands/status.h"
#include "dictstorm/dataset/manifest.h"
#include "dictstorm/load/workload.h"

namespace dictstorm {
namespace {

bool creates(const Variant& variant) { return variant.steps.front().action == Action::create; }

/// The fastest server that still makes the tables that the variant's own would.
SandboxSpec builder_of(const Variant& variant) {
  SandboxSpec builder{.profile = Profile::bulk,
                      .mysqld = variant.server.mysqld,
                      .settings = permanent_settings(variant.server.settings)};
  if (creates(variant)) return builder;
  // Statistics that are missing would be computed at each table's first open, inside the measurement.
  if (variant.server.profile == Profile::stock) builder.settings["innodb_stats_persistent"] = "ON";
  for (const char* name : {"innodb_stats_persistent", "innodb_file_per_table"}) {
    if (const auto value = lookup(variant.server.settings, name)) builder.settings[name] = *value;
  }
  return builder;
}

Result timed_restart(const Sandbox& sandbox, const SandboxSpec& spec, const std::string& dataset, Context& context) {
  const Manifest manifest = [&] {
    ServerSession session = context.connect();
    return require_manifest(session.connection, dataset);
  }();
  Operation query;
  Workload(manifest.shape, {}).build(0, 0, query);
  const TimePoint start = Clock::now();
  sandbox.shut_down(context.stop);
  const TimePoint stopped = Clock::now();
  sandbox.start(spec, context.stop);
  context.target = sandbox.target();
  Connection(context.target, context.stop).execute(query.statement(0));
  const double first_query_s = seconds_since(stopped);

  const ServerInfo server = context.connect().server;
  Result result = result_header("restart", context, server);
  result.complete = true;
  result.dataset = summarise(manifest.shape);
  result.totals.seconds = to_seconds(stopped - start) + first_query_s;
  result.measures = {{"shutdown_s", to_seconds(stopped - start)}, {"first_query_s", first_query_s}};
  if (const auto usage = process_usage(sandbox.process().value_or(0)))
    result.measures["peak_memory_bytes"] = usage->peak_resident_bytes;
  return result;
}

}  // namespace

std::string starting_point_key(const Variant& variant) {
  const SandboxSpec builder = builder_of(variant);
  const std::string shape = creates(variant) ? "" : to_json(ShapeRequest(variant.dataset.shape).resolve({}, false));
  return fmt::format("{:016x}", fingerprint(fmt::format("{} {} {}", builder.mysqld.string(), builder.settings, shape)));
}

void prepare_starting_point(const Sandbox& sandbox, const Variant& variant, const std::stop_token& stop) {
  sandbox.start(builder_of(variant), stop);
  if (!creates(variant)) {
    Team alone;
    CreateSpec spec = variant.dataset;
    spec.sampling.sample_interval = 0s;
    sandbox.while_running(stop, sandbox.folder().parent_path() / "mysqld.log", [&](const std::stop_token& alive) {
      checked(
          create_dataset({.target = sandbox.target(), .stop = alive, .team = alone, .quiet = true, .allow_live = true},
                         spec, ShapeRequest(spec.shape), {}));
    });
  }
  sandbox.stop(stop);
}

std::vector<Result> run_trial(const Sandbox& sandbox, const Variant& variant, const fs::path& folder,
                              const std::stop_token& stop) {
  // The copy's writes would otherwise reach the disk during the measurement.
  sync();
  SandboxSpec server = variant.server;
  sandbox.start(server, stop);
  Team alone;
  Context context{.target = sandbox.target(), .stop = stop, .team = alone, .quiet = true, .allow_live = true};
  const std::string& dataset = variant.dataset.shape.shape.name;
  std::vector<Result> results;
  const auto measure = [&](const std::function<Measured(const Context&)>& step) {
    sandbox.while_running(stop, folder / "mysqld.log", [&](const std::stop_token& alive) {
      results.push_back(checked(step(context.with_stop(alive))));
    });
  };
  for (StudyStep step : variant.steps) {
    log_info("  {}", step.name);
    switch (step.action) {
      case Action::create:
        measure(
            [&](const Context& on) { return create_dataset(on, step.create, ShapeRequest(step.create.shape), {}); });
        break;
      case Action::run:
        if (step.run.profile_folder.empty())
          step.run.profile_folder = folder / fmt::format("profile-{}", results.size() + 1);
        measure([&](const Context& on) { return run_workload(on, step.run, {}); });
        break;
      case Action::restart:
        if (!step.restart_with.empty()) server.mysqld = step.restart_with;
        results.push_back(timed_restart(sandbox, server, dataset, context));
        break;
      case Action::footprint:
        // Pages that are not written yet would read as zeros.
        if (!results.empty()) timed_restart(sandbox, server, dataset, context);
        results.push_back(dataset_status(context, {.dataset = dataset, .footprint = true}).result);
        break;
      case Action::drop:
        measure([&](const Context& on) { return drop_dataset(on, step.drop, {}); });
        break;
    }
  }
  return results;
}

}  // namespace dictstorm
