#include "dictstorm/base/log.h"
#include "dictstorm/cli/measuring_command.h"
#include "dictstorm/commands/confirmation.h"
#include "dictstorm/commands/drop.h"

namespace dictstorm {
namespace {

struct DropFlags : MeasuringFlags<DropSpec> {
  bool yes = false;
  bool dry_run = false;
};

}  // namespace

Command drop_command() {
  const auto flags = std::make_shared<DropFlags>();
  flags->loads_the_server = true;

  return {
      "drop",
      "Remove a dataset, and nothing else",
      "drop -S /tmp/box/mysql.sock --yes",
      "",
      flags->options(Options{yes_option(flags->yes), switch_option("dry-run", "Show what would go", flags->dry_run)} +
                     drop_options(flags->spec)),
      [flags](const Invocation& invocation) {
        if (flags->dry_run) {
          print_output(to_text(preview_drop(flags->connection.context(invocation), flags->spec)));
          return ExitCode::done;
        }
        return flags->run(invocation, [&](const Context& context) {
          return drop_dataset(context, flags->spec, flags->outputs.journal(), [&](const std::string& dataset) {
            if (!flags->yes) require_confirmation(fmt::format("Drop {}?", dataset), context.stop);
          });
        });
      }};
}

}  // namespace dictstorm
