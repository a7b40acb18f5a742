#include <csignal>

#include "dictstorm/base/passwords.h"
#include "dictstorm/base/process.h"
#include "dictstorm/base/stop.h"
#include "work.h"

namespace dictstorm {

void run_command(const std::string& command, const std::stop_token& stop, std::mutex& mutex, Job& job) {
  constexpr std::size_t kLongestLastWords = 300;
  const TemporaryFolder folder("dictstorm-exec");
  // By way of the environment, so that the shell's line in the process list holds no password.
  Process shell({.arguments = {"/bin/sh", "-c", R"(eval "$DICTSTORM_EXEC")"},
                 .environment = {{"DICTSTORM_EXEC", command}},
                 .errors = folder.path() / "stderr"});
  // The shell leads a process group, which holds whatever it started.
  const ScopeExit end_the_rest([&] { kill(-shell.pid(), SIGKILL); });
  while (!shell.poll() && sleep_for(5ms, stop)) continue;
  const std::optional<int> status = shell.poll();
  if (!status) kill(-shell.pid(), SIGTERM);
  for (const TimePoint asked = Clock::now(); !shell.poll() && Clock::now() - asked < 1s;) sleep_for(5ms, {});

  const std::string errors = try_read(folder.path() / "stderr").value_or("");
  const std::scoped_lock lock(mutex);
  job.exit_status = status;
  job.finished = status.has_value();
  job.errors = static_cast<std::uint64_t>(status.value_or(0) != 0);
  job.last_words = without_passwords(split(trim(errors), '\n').back().substr(0, kLongestLastWords));
}

}  // namespace dictstorm
