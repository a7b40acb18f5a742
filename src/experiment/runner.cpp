#include "experiment/runner.h"

#include <unistd.h>

#include "dictstorm/base/process.h"

namespace dictstorm {

Runner::Runner(SandboxSpec server, SandboxPlace place, const std::stop_token& stop)
    : server_(std::move(server)),
      kept_log_(std::move(place.kept_log)),
      context_{.stop = stop, .quiet = true, .allow_live = true} {
  const Sandbox& sandbox = sandbox_.emplace(place.existing ? *place.existing : temporary_.emplace(place.parent));
  if (place.copy_of) {
    place.copy_of->copy_to(sandbox);
    sync();  // or the copy's writes would reach the disk during the measurement
  }
  start();
}

Runner::~Runner() {
  if (sandbox_ && !temporary_) failure_in([&] { sandbox_->stop(); });
}

void Runner::restart() {
  if (!sandbox_) return;
  sandbox_->stop(context_.stop);
  start();
}

void Runner::with_server(const std::function<void(const Context&)>& work) const {
  const auto while_alive = [&](const std::stop_token& stop) {
    Context context = context_;
    context.stop = stop;
    work(context);
  };
  sandbox_ ? sandbox_->while_running(context_.stop, kept_log_, while_alive) : work(context_);
}

void Runner::build(CreateSpec spec) const {
  spec.sampling.sample_interval = 0s;
  with_server([&](const Context& context) { checked(create_dataset(context, spec)); });
}

Result Runner::timed_restart(const std::string& dataset) {
  const Sandbox& sandbox = sandbox_.value();
  std::optional<Manifest> manifest;
  if (ServerSession session = context_.connect(); temporary_) manifest = require_manifest(session.connection, dataset);
  Operation query;
  manifest ? void(Workload(manifest->shape, {}).build(0, 0, query)) : query.append("SELECT 1");
  const TimePoint began = Clock::now();
  sandbox.shut_down(context_.stop);
  const TimePoint stopped = Clock::now();
  start();
  Connection(context_.target, context_.stop).execute(query.statement(0));
  const double first_query_s = seconds_since(stopped);

  const ServerInfo server = context_.connect().server;
  Result result = result_header("restart", context_, server);
  result.complete = true;
  if (manifest) result.dataset = summarise(manifest->shape);
  result.totals.seconds = to_seconds(stopped - began) + first_query_s;
  result.measures = {{"shutdown_s", to_seconds(stopped - began)}, {"first_query_s", first_query_s}};
  if (const auto usage = process_usage(sandbox.process().value_or(0)))
    result.measures["peak_memory_bytes"] = usage->peak_resident_bytes;
  return result;
}

Measured Runner::take(const TrialStep& step) {
  const std::string& dataset = step.create.shape.shape.name;
  const bool follows_a_step = std::exchange(has_taken_a_step_, true);
  if (!step.restart_with.empty()) server_.mysqld = step.restart_with;
  if (step.first) with_server(step.first);
  if (step.action == Action::restart) return {timed_restart(dataset)};
  if (step.action == Action::footprint) {
    // Pages that are not written yet would read as zeros.
    if (follows_a_step) timed_restart(dataset);
    return {dataset_status(context_, {.dataset = dataset, .footprint = true}).result};
  }
  Measured measured;
  with_server([&](const Context& context) {
    measured = step.action == Action::create ? create_dataset(context, step.create)
               : step.action == Action::run  ? run_workload(context, step.run)
                                             : drop_dataset(context, step.drop);
    if (measured.failure && sandbox_ && !sandbox_->process()) throw Error(*measured.failure);
  });
  return measured;
}

void wait_for_idle_pass(const Context& context) {
  // The main thread finds the server idle after a whole second without work.
  sleep_or_throw(2500ms, context.stop);
  // This query waits for the pass. MariaDB's passes are short, and it has no such query that is always cheap.
  Connection connection(context.target, context.stop);
  if (connection.dialect().lists_temporary_tables()) connection.try_execute(kSecondCanaryQuery);
}

}  // namespace dictstorm
