#pragma once

#include "dictstorm/commands/command.h"
#include "dictstorm/commands/run.h"
#include "dictstorm/commands/shape_spec.h"
#include "dictstorm/mysql/sandbox_settings.h"

namespace dictstorm {

/// --from and --grow: the server that `inspect` found, as the defaults of another command. Each `fill` does nothing
/// without --from, and leaves alone what another flag has set.
class InspectedServer {
 public:
  Option from_option();
  Options options();

  /// Grown, if there is one.
  std::optional<Scenario> scenario() const;
  const std::optional<Result>& result() const { return result_; }

  void fill(ShapeSpec& spec) const;
  /// Throws a usage error if there is neither recorded traffic nor --rate.
  void fill(RunSpec& spec, const Invocation& invocation) const;
  void fill(ServerSettings& settings) const;

 private:
  std::string file_;
  std::optional<Result> result_;
  std::optional<double> grow_;
};

}  // namespace dictstorm
