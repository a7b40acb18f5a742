#include "dictstorm/cli/measuring_command.h"
#include "dictstorm/commands/watch.h"

namespace dictstorm {

Command watch_command() {
  const auto flags = std::make_shared<MeasuringFlags<WatchSpec>>();
  return {"watch",
          "Sample a server for stalls, without any load",
          "watch --login-path=production --time 1h --html watch.html",
          "",
          flags->options(watch_options(flags->spec)),
          [flags](const Invocation& invocation) {
            return flags->run(invocation, [&](const Context& context) {
              return watch_server(context, flags->spec, flags->delivery.journal());
            });
          }};
}

}  // namespace dictstorm
