#pragma once

#include <optional>

#include "dictstorm/experiment/capacity.h"
#include "dictstorm/mysql/sandbox.h"
#include "dictstorm/schema/disk_forecast.h"

namespace dictstorm {

/// The server and the dataset that a search works on: a sandbox of its own, or a dataset on the user's server.
class TestBed {
 public:
  /// It starts a sandbox like `theirs`, unless `spec.on_server`. On their server it continues a dataset only if
  /// `resuming`.
  TestBed(const CapacitySpec& spec, const std::optional<Context>& theirs, bool resuming, const std::stop_token& stop);

  const Context& context() const { return context_; }
  const ServerInfo& server() const { return server_; }
  bool is_sandbox() const { return sandbox_.has_value(); }

  /// With as many schemas as have been built.
  const Shape& shape() const { return shape_; }

  /// Gives `work` a context that stops if a sandbox's server dies.
  void with_server(const std::function<void(const Context&)>& work) const;

  void build(std::uint64_t schemas);
  Result run(std::uint64_t schemas, Duration time);

  /// Empties a sandbox's memory and caches. Returns false on the user's server, where it does nothing.
  bool restart();

  /// At the rate seen so far.
  double seconds_to_build(std::uint64_t schemas) const;
  double bytes_to_build(std::uint64_t schemas) const;

  void remove_dataset();

 private:
  Forecast forecast_of(std::uint64_t schemas) const;

  const CapacitySpec& spec_;
  ShapeRequest request_;
  SandboxSpec sandbox_spec_;
  Team alone_;
  std::optional<TemporarySandbox> sandbox_;
  Context context_;
  ServerInfo server_;
  Shape shape_;
  double effort_built_ = 0;
  double seconds_building_ = 0;
};

}  // namespace dictstorm
