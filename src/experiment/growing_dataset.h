#pragma once

#include "dictstorm/base/log.h"
#include "experiment/runner.h"

namespace dictstorm {

struct CapacitySpec : TrialSpec {
  bool on_server = false;          ///< Build on the user's server, and not on a sandbox.
  std::uint64_t most_schemas = 0;  ///< 0 for no limit.
};

/// The dataset that a search works on, on a sandbox or on the user's server. It grows from one trial to the next.
class GrowingDataset {
 public:
  /// On the user's server it continues a dataset only if `resuming`.
  GrowingDataset(const CapacitySpec& spec, const std::optional<Context>& theirs, bool resuming,
                 const std::stop_token& stop)
      : spec_(spec), request_(spec.shape) {
    request_.shape.schemas = 1;
    request_.read();
    SandboxSpec sandbox{.profile = Profile::bulk, .mysqld = spec.mysqld, .settings = spec.settings};
    if (theirs && spec.on_server) {
      clear_leftovers(*theirs);
      refuse_live_server(*theirs, {}, 0);
      runner_ = std::make_unique<Runner>(*theirs);
    }
    if (theirs) {
      ServerSession session = theirs->connect();
      request_.read_like(session);
      for (const char* name : {"table_definition_cache", "table_open_cache", "table_open_cache_instances"})
        sandbox.settings.emplace(name, session.server.variable(name));
    }
    if (!spec.on_server) {
      log_info("starting a sandbox in {}{}", spec.folder.string(),
               theirs ? ", with the cache sizes of " + theirs->target.address() + ", which is only read" : "");
      runner_ = std::make_unique<Runner>(
          sandbox, SandboxPlace{spec.folder, spec.folder / "dictstorm-capacity-mysqld.log"}, stop);
    }
    ServerSession session = context().connect();
    server_ = session.server;
    for (const std::string& sentence :
         is_sandbox() ? adjusted_settings(sandbox.settings, server_.variables) : std::vector<std::string>{})
      log_warning("{}", sentence);
    choose_layout(request_, spec.layout_given, server_.dialect());
    shape_ = request_.resolve(server_.dialect(), true);
    traits_ = traits_of(shape_);
    const auto earlier = load_manifest(session.connection, shape_.name);
    if (earlier && !resuming) {
      throw environment_error(
          "the dataset '{}' exists already, and capacity would remove it\n  Nothing was changed. Choose another name "
          "with --dataset.",
          shape_.name);
    }
    shape_.schemas = earlier ? earlier->shape.schemas : 0;
    if (earlier) build(shape_.schemas);
  }

  Runner& runner() { return *runner_; }
  const Context& context() const { return runner_->context(); }
  bool is_sandbox() const { return runner_->sandbox().has_value(); }
  const ServerInfo& server() const { return server_; }
  /// With as many schemas as have been built.
  const Shape& shape() const { return shape_; }
  const SchemaTraits& traits() const { return traits_; }

  void build(std::uint64_t schemas) {
    schemas = std::max(schemas, shape_.schemas);
    CreateSpec create{.shape = request_, .creation = {.connections = 4}};
    create.shape.shape.schemas = schemas;

    const TimePoint start = Clock::now();
    const double effort = forecast_of(schemas).effort;
    runner_->build(create);
    if (effort > 0) seconds_building_ += seconds_since(start);
    effort_built_ += effort;
    ServerSession session = context().connect();
    shape_ = require_manifest(session.connection, shape_.name).shape;
  }

  Result run(std::uint64_t schemas, Duration time) {
    RunSpec load = spec_.load;
    load.dataset = shape_.name;
    load.schemas = schemas;
    load.replay.time = time;
    return checked(runner_->take({.run = load, .first = wait_for_idle_pass}));
  }

  /// At the rate seen so far.
  double seconds_to_build(std::uint64_t schemas) const {
    const double seconds_a_table = effort_built_ > 0 ? seconds_building_ / effort_built_
                                                     : 1 / (is_sandbox() ? kBulkCreationRate : kStockCreationRate);
    // On the user's server, the tables have to be dropped again too.
    return forecast_of(schemas).effort * seconds_a_table * (is_sandbox() ? 1 : 2);
  }

  Forecast forecast_of(std::uint64_t schemas) const {
    Shape more = shape_;
    more.schemas = schemas - std::min(schemas, shape_.schemas);
    return forecast(more, server_.page_size());
  }

  void remove() {
    if (is_sandbox()) return;
    if (ServerSession session = context().connect(); !load_manifest(session.connection, shape_.name)) return;
    log_info("removing the dataset '{}'", shape_.name);
    checked(
        runner_->take({.action = Action::drop, .drop = {.dataset = shape_.name, .sampling = {.sample_interval = 0s}}}));
  }

 private:
  const CapacitySpec& spec_;
  ShapeSpec request_;
  std::unique_ptr<Runner> runner_;
  ServerInfo server_;
  Shape shape_;
  SchemaTraits traits_;
  double effort_built_ = 0;
  double seconds_building_ = 0;
};

}  // namespace dictstorm
