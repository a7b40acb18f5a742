#pragma once

#include "experiment/runner.h"

namespace dictstorm {

struct CapacitySpec {
  ShapeSpec shape{.shape = {.name = "capacity"}};
  bool layout_given = false;
  bool on_server = false;  ///< Build on the user's server, and not on a sandbox.
  RunSpec load{.replay = {.time = 150s}};
  Duration budget = 20min;
  std::uint64_t most_schemas = 0;  ///< 0 for no limit.
  ServerSettings settings;
  fs::path mysqld;
  fs::path folder = ".";  ///< For the sandbox, and the progress so far.
};

/// The dataset that a search works on, on a sandbox or on the user's server. It grows from one trial to the next.
class GrowingDataset {
 public:
  /// On the user's server it continues a dataset only if `resuming`.
  GrowingDataset(const CapacitySpec& spec, const std::optional<Context>& theirs, bool resuming,
                 const std::stop_token& stop);

  Runner& runner() { return *runner_; }
  const Context& context() const { return runner_->context(); }
  bool is_sandbox() const { return runner_->sandbox().has_value(); }
  const ServerInfo& server() const { return server_; }
  /// With as many schemas as have been built.
  const Shape& shape() const { return shape_; }
  const SchemaTraits& traits() const { return traits_; }

  void build(std::uint64_t schemas);
  Result run(std::uint64_t schemas, Duration time);
  /// At the rate seen so far.
  double seconds_to_build(std::uint64_t schemas) const;
  Forecast forecast_of(std::uint64_t schemas) const;
  void remove();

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

/// Measures what this server pays for a dataset's tables, by filling its dictionary cache to several sizes and timing
/// the pass that empties it. It changes table_definition_cache and table_open_cache, and restores them. The server has
/// to be otherwise idle. Memory is measured only if it is `just_started`, since a process reuses what it has freed.
///
/// What could not be measured is typical, and marked so.
Costs measure_costs(const Context& context, const Shape& shape, bool just_started);

/// mysqld's memory without its buffer pool, which also grows as tables are opened.
std::optional<double> memory_beside_the_pool(ServerSession& session);

/// Returns once an idle server has had time to trim its cache, so that the pass does not fall into the next
/// measurement.
void wait_for_idle_pass(const Context& context);

}  // namespace dictstorm
