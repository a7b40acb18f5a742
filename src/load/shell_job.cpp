#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "dictstorm/base/process.h"
#include "dictstorm/load/jobs.h"

namespace dictstorm {
namespace {

/// A pipe for a command's stderr that keeps only the end of what is written.
class ErrorTail {
 public:
  ErrorTail() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0)
      throw environment_error("cannot make a pipe: {}", last_system_error());
    reading_ = FileDescriptor(ends[0]);
    writing_ = FileDescriptor(ends[1]);
  }

  fs::path path() const { return fmt::format("/proc/self/fd/{}", writing_.get()); }

  /// Waits a moment for more.
  void read_some() {
    constexpr std::size_t kKept = 8192;
    pollfd readable{.fd = reading_.get(), .events = POLLIN};
    poll(&readable, 1, 5);
    std::array<char, 65536> bytes;
    const ssize_t count = read(reading_.get(), bytes.data(), bytes.size());
    text_.append(bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    text_.erase(0, text_.size() - std::min(text_.size(), kKept));
  }

  std::string_view last_line() const { return split(trim(text_), '\n').back(); }

 private:
  FileDescriptor reading_;
  FileDescriptor writing_;
  std::string text_;
};

}  // namespace

void run_command(const std::string& command, const std::stop_token& stop, std::mutex& mutex, Job& job) {
  constexpr std::size_t kLongestErrorLine = 300;
  // The shell leads a process group, which holds whatever it starts. If dictstorm is killed, the shell kills that
  // group. The command goes through the environment, so that the shell's line in the process list holds no password.
  constexpr const char* kShell = R"(trap 'kill -KILL 0' USR1; trap wait TERM; (eval "$DICTSTORM_EXEC") & wait $!)";
  ErrorTail errors;
  Process shell({.arguments = {"/bin/sh", "-c", kShell},
                 .environment = {{"DICTSTORM_EXEC", command}},
                 .errors = errors.path(),
                 .signal_at_our_end = SIGUSR1});
  const ScopeExit end_the_rest([&] { kill(-shell.pid(), SIGKILL); });
  while (!shell.poll() && !stop.stop_requested()) errors.read_some();
  const std::optional<int> status = shell.poll();
  if (!status) kill(-shell.pid(), SIGTERM);
  for (const TimePoint asked = Clock::now(); !shell.poll() && Clock::now() - asked < 1s;) errors.read_some();
  errors.read_some();

  const std::scoped_lock lock(mutex);
  job.exit_status = status;
  job.finished = status.has_value();
  job.errors = static_cast<std::uint64_t>(status.value_or(0) != 0);
  job.last_error_line = without_passwords(errors.last_line()).substr(0, kLongestErrorLine);
}

}  // namespace dictstorm
