#include "dictstorm/base/log.h"
#include "dictstorm/cli/command.h"
#include "dictstorm/commands/explain.h"

namespace dictstorm {

Command explain_command() {
  const auto json = std::make_shared<bool>();
  return {"explain",
          "Read saved SHOW ENGINE INNODB STATUS output or an error log",
          "explain status.txt",
          "FILE|-",
          {switch_option("json", "Print JSON", *json)},
          [json](const Invocation& invocation) {
            require_operands(invocation, 1, 1, "explain FILE, or - for stdin");
            const std::vector<SavedSnapshot> snapshots = read_snapshots(invocation.operands.front());
            print_output(*json ? snapshots_to_json(snapshots) : to_text(describe(snapshots)));
            return ExitCode::done;
          },
          /*needs_no_clean_up=*/true};
}

}  // namespace dictstorm
