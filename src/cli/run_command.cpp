#include "dictstorm/cli/measuring_command.h"
#include "dictstorm/commands/run.h"

namespace dictstorm {

Command run_command() {
  const auto flags = std::make_shared<MeasuringFlags<RunSpec>>();
  flags->loads_the_server = true;
  return {"run",
          "Replay an access pattern over a dataset, and explain each stall",
          "run -S /tmp/box/mysql.sock --distribution pareto --time 2m --fail-if 'stall_max>1s'",
          "",
          flags->options(run_options(flags->spec)),
          [flags](const Invocation& invocation) {
            flags->spec.check();
            return flags->run(invocation, [&](const Context& context) {
              return run_workload(context, flags->spec, flags->outputs.journal());
            });
          }};
}

}  // namespace dictstorm
