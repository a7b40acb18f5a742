#include "dictstorm/cli/connection_flags.h"
#include "dictstorm/commands/outputs.h"
#include "dictstorm/commands/status.h"

namespace dictstorm {

Command status_command() {
  struct Flags {
    StatusSpec spec;
    Outputs outputs;
    ConnectionFlags connection;
  };
  const auto flags = std::make_shared<Flags>();
  return {"status",
          "Show the datasets on a server, and check or measure them",
          "status -S /tmp/box/mysql.sock --verify",
          "",
          status_options(flags->spec) + Options{out_option(flags->outputs)} + flags->connection.options(),
          [flags](const Invocation& invocation) {
            const Context context = flags->connection.context(invocation);
            flags->outputs.check_paths();
            // A result is about one dataset.
            if (!flags->outputs.out.empty() && flags->spec.dataset.empty()) flags->spec.dataset = "storm";
            const Status status = dataset_status(context, flags->spec);
            return write_reports({.document = {.sections = status.document},
                                  .results = {{"status", &status.result}},
                                  .failed = !status.intact},
                                 flags->outputs);
          },
          /*needs_no_clean_up=*/true};
}

}  // namespace dictstorm
