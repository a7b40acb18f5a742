#pragma once

#include "dictstorm/cli/connection_flags.h"
#include "dictstorm/commands/measurement.h"

namespace dictstorm {

/// The flags of a command that measures a server.
template <typename Spec>
struct MeasuringFlags {
  Spec spec;
  Outputs outputs;
  ConnectionFlags connection;

  bool loads_the_server = false;  ///< Otherwise it only reads.

  bool allow_live = false;

  Options options(Options own) {
    if (loads_the_server)
      own.push_back(switch_option(
          "allow-live", "Go ahead although other programs use the server, or it has other replicas", allow_live));
    return own + Options{out_option(outputs)} + report_options(outputs) + connection.options();
  }

  /// In a team, only the leader reports.
  ExitCode run(const Invocation& invocation, const std::function<Measured(const Context&)>& measure) const {
    Context context = connection.context(invocation);
    context.allow_live = allow_live;
    if (invocation.team.leads()) outputs.check_paths();
    if (invocation.team.leads()) check_replica(context, spec.sampling);
    if (invocation.team.leads() && (loads_the_server || spec.sampling.instrument)) clear_leftovers(context);
    Measured measured = measure(context);
    if (invocation.team.leads()) return report_result(std::move(measured), outputs);
    if (measured.failure && measured.failure->exit_code() != ExitCode::interrupted) throw Error(*measured.failure);
    return ExitCode::done;
  }
};

}  // namespace dictstorm
