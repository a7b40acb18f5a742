#include "dictstorm/cli/measuring_command.h"
#include "dictstorm/experiment/capacity.h"

namespace dictstorm {

Command capacity_command() {
  const auto flags = std::make_shared<MeasuringFlags<CapacitySpec>>();
  flags->loads_the_server = true;
  Options options = flags->options(capacity_options(flags->spec));
  std::ranges::find(options, "fail-if", &Option::name)->help = "What too many tenants do, such as 'stall_max>1s'";
  return {"capacity",
          "Find how many tenants fit before a condition breaks; on a sandbox, unless given --on-server",
          "capacity --template app.sql --rate 1000 --fail-if 'stall_max>1s' --html capacity.html",
          "",
          std::move(options),
          [flags](const Invocation& invocation) {
            const Outputs& outputs = flags->outputs;
            const bool has_connection = flags->connection.names_a_server();
            flags->spec.check(outputs.gates, has_connection);
            auto theirs = has_connection ? std::optional(flags->connection.context(invocation)) : std::nullopt;
            if (theirs) theirs->allow_live = flags->allow_live;
            outputs.check_paths({flags->spec.shape.template_file, flags->spec.mysqld});
            // The gates are the question here, so they do not decide the exit code.
            const Measured measured =
                find_capacity(flags->spec, outputs.gates, theirs, invocation.command_line, invocation.stop);
            return write_reports(final_report_of(measured), outputs);
          }};
}

}  // namespace dictstorm
