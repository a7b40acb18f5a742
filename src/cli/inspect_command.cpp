#include "dictstorm/cli/measuring_command.h"
#include "dictstorm/commands/inspect.h"

namespace dictstorm {

Command inspect_command() {
  const auto flags = std::make_shared<MeasuringFlags<InspectSpec>>();
  return {"inspect",
          "Say whether a server stalls, is near to it, or is safe; read-only, in about a minute",
          "inspect --login-path=production",
          "",
          flags->options(inspect_options(flags->spec)),
          [flags](const Invocation& invocation) {
            return flags->run(invocation, [&](const Context& context) {
              return inspect_server(context, flags->spec, flags->outputs.journal());
            });
          }};
}

}  // namespace dictstorm
