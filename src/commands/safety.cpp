#include <poll.h>
#include <unistd.h>

#include "dictstorm/base/log.h"
#include "dictstorm/commands/command.h"
#include "dictstorm/load/jobs.h"
#include "dictstorm/probe/inventory.h"
#include "dictstorm/probe/probes.h"

namespace dictstorm {

void require_confirmation(std::string_view question, const std::stop_token& stop) {
  if (isatty(STDIN_FILENO) == 0)
    throw environment_error(
        "this needs confirmation: {}\n  Nothing was changed. Pass --yes, or run this on a terminal.",
        on_one_line(question));
  flush_log();
  write_all(STDERR_FILENO, on_one_line(question) + " [y/N] ");
  for (pollfd input{.fd = STDIN_FILENO, .events = POLLIN}; poll(&input, 1, 100) == 0;) {
    if (stop.stop_requested()) throw interrupted();
  }
  std::array<char, 64> answer{};
  if (read(STDIN_FILENO, answer.data(), answer.size() - 1) <= 0 || !is_one_of(trim(answer.data()), {"y", "yes"}))
    throw environment_error("not confirmed; nothing was changed");
}

void clear_leftovers(const Context& context) {
  std::optional<Connection> connection;
  if (failure_in([&] { connection.emplace(context.target, context.stop); })) return;
  end_abandoned_sweeps(connection.value());
  connection.reset();
  restore_abandoned_settings(context.target, context.stop);
}

void refuse_live_server(const Context& context, const std::vector<Target>& known_replicas, int open_connections) {
  if (context.allow_live) return;
  // The other members of a team must not use the server meanwhile.
  context.team.exchange({});
  if (context.team.leads()) {
    Connection connection(context.target, context.stop);
    const std::vector<std::string> evidence =
        evidence_of_live_use(connection, open_connections + 1, known_replicas, context.stop);
    if (!evidence.empty()) {
      throw environment_error(
          "the server at {} is live: {}\n  Nothing was changed. This command can stall every client of the server, so "
          "use a sandbox or a restored backup.\n  To go ahead all the same, pass --allow-live.",
          context.target.address(), on_one_line(joined(evidence, ", and ")));
    }
  }
  context.team.exchange({});
}

}  // namespace dictstorm
