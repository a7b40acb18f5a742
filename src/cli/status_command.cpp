#include "dictstorm/base/log.h"
#include "dictstorm/cli/connection_flags.h"
#include "dictstorm/commands/delivery.h"
#include "dictstorm/commands/status.h"
#include "dictstorm/result/json.h"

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
            flags->delivery.check_paths();
            // A result is about one dataset.
            if (!flags->delivery.out.empty() && flags->spec.dataset.empty()) flags->spec.dataset = "storm";
            const Status status = dataset_status(flags->connection.context(invocation), flags->spec);
            if (!flags->delivery.out.empty()) write_file(flags->delivery.out, result_to_json(status.result));
            print_output(to_text(status.document));
            return status.intact ? ExitCode::done : ExitCode::gate_failed;
          },
          /*needs_no_clean_up=*/true};
}

}  // namespace dictstorm
