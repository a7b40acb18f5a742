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
            const Delivery& delivery = flags->delivery;
            const bool has_connection = flags->connection.names_a_server();
            flags->spec.check(delivery.gates, has_connection);
            auto theirs = has_connection ? std::optional(flags->connection.context(invocation)) : std::nullopt;
            if (theirs) theirs->allow_live = flags->allow_live;
            delivery.check_paths({flags->spec.shape.template_file, flags->spec.mysqld});
            // The gates are the question here, so they do not decide the exit code.
            const Measured measured =
                find_capacity(flags->spec, delivery.gates, theirs, invocation.command_line, invocation.stop);
            return publish(publication_of(measured), delivery);
          }};
}

}  // namespace dictstorm
