#pragma once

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

/// Measures the memory that a dataset's tables take, by filling the caches of a sandbox one after another. The sandbox
/// has to be just started, since a process reuses what it has freed. Its cache sizes stay changed.
void measure_memory(const Context& sandbox, const Shape& shape, Costs& costs);

/// mysqld's memory without its buffer pool, which also grows as tables are opened.
std::optional<double> memory_beside_the_pool(ServerSession& session);

}  // namespace dictstorm
