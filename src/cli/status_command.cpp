#include "dictstorm/cli/connection_flags.h"
#include "dictstorm/commands/delivery.h"
#include "dictstorm/commands/status.h"

namespace dictstorm {

Command status_command() {
  struct Flags {
    StatusSpec spec;
    Delivery delivery;
    ConnectionFlags connection;
  };
  const auto flags = std::make_shared<Flags>();
  return {"status",
          "Show the datasets on a server, and check or measure them",
          "status -S /tmp/box/mysql.sock --verify",
          "",
          status_options(flags->spec) + Options{out_option(flags->delivery)} + flags->connection.options(),
          [flags](const Invocation& invocation) {
            const Context context = flags->connection.context(invocation);
            flags->delivery.check_paths();
            // A result is about one dataset.
            if (!flags->delivery.out.empty() && flags->spec.dataset.empty()) flags->spec.dataset = "storm";
            const Status status = dataset_status(context, flags->spec);
            return publish(
                {.summary = status.document, .results = {{"status", &status.result}}, .failed = !status.intact},
                flags->delivery);
          },
          /*needs_no_clean_up=*/true};
}

}  // namespace dictstorm
