#include <poll.h>
#include <unistd.h>
#include <array>

#include "dictstorm/base/log.h"
#include "dictstorm/cli/measuring_command.h"
#include "dictstorm/commands/drop.h"

namespace dictstorm {

namespace {

struct DropFlags : MeasuringFlags<DropSpec> {
  bool yes = false;
  bool dry_run = false;
};

void ask(const std::string& dataset, const std::stop_token& stop) {
  if (isatty(STDIN_FILENO) == 0)
    throw environment_error(
        "dropping {} needs confirmation\n  Nothing was changed. Pass --yes, or run this on a terminal.", dataset);
  flush_log();
  write_all(STDERR_FILENO, fmt::format("Drop {}? [y/N] ", printable(dataset)));
  for (pollfd input{.fd = STDIN_FILENO, .events = POLLIN}; poll(&input, 1, 100) == 0;) {
    if (stop.stop_requested()) throw interrupted();
  }
  std::array<char, 64> answer{};
  if (read(STDIN_FILENO, answer.data(), answer.size() - 1) <= 0 || !is_one_of(trim(answer.data()), {"y", "yes"})) {
    throw environment_error("not confirmed; nothing was changed");
  }
}

}  // namespace

Command drop_command() {
  const auto flags = std::make_shared<DropFlags>();
  flags->loads_the_server = true;
  Option yes = switch_option("yes", "Do not ask for confirmation", flags->yes);
  yes.letter = 'y';
  return {"drop",
          "Remove a dataset, and nothing else",
          "drop -S /tmp/box/mysql.sock --yes",
          "",
          flags->options(Options{yes, switch_option("dry-run", "Show what would go", flags->dry_run)} +
                         drop_options(flags->spec)),
          [flags](const Invocation& invocation) {
            if (flags->dry_run) {
              print_output(to_text(preview_drop(flags->connection.context(invocation), flags->spec)));
              return ExitCode::done;
            }
            return flags->run(invocation, [&](const Context& context) {
              return drop_dataset(context, flags->spec, flags->delivery.journal(), [&](const std::string& dataset) {
                if (!flags->yes) ask(dataset, context.stop);
              });
            });
          }};
}

}  // namespace dictstorm
