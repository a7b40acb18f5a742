#include "dictstorm/cli/measuring_command.h"
#include "dictstorm/commands/watch.h"

namespace dictstorm {

Command watch_command() {
  const auto flags = std::make_shared<MeasuringFlags<WatchSpec>>();
  return {"watch",
          "Time and explain a server's stalls, without any load, and export them to monitoring",
          "watch --login-path=production --listen 9488 --events stalls.jsonl",
          "",
          flags->options(watch_options(flags->spec)),
          [flags](const Invocation& invocation) {
            flags->outputs.events = flags->spec.events;
            return flags->run(invocation, [&](const Context& context) {
              return watch_server(context, flags->spec, flags->outputs.journal());
            });
          }};
}

}  // namespace dictstorm
