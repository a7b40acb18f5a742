#include "dictstorm/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>
#include <mutex>

#include "dictstorm/base/error.h"
#include "dictstorm/base/file.h"
#include "dictstorm/base/text.h"

namespace dictstorm {

namespace {

class Console {
 public:
  Console() {
    logger_.set_formatter(std::make_unique<spdlog::pattern_formatter>("%v", spdlog::pattern_time_type::utc, ""));
  }

  void line(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    logger_.info("{}{}\n{}", bar_.empty() ? "" : kEraseLine, printable(text), bar_);
  }

  void bar(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    if (!text.empty() || !bar_.empty()) logger_.info("{}{}", kEraseLine, text);
    bar_ = text;
  }

 private:
  static constexpr std::string_view kEraseLine = "\r\x1b[K";
  std::mutex mutex_;
  std::string bar_;
  spdlog::logger logger_{"dictstorm", std::make_shared<spdlog::sinks::stderr_sink_st>()};
};

Console& console() {
  static Console instance;
  return instance;
}

}  // namespace

void log_line(std::string_view line) { console().line(line); }

void show_progress_bar(std::string_view text) { console().bar(text); }

bool stderr_is_terminal() { return isatty(STDERR_FILENO) != 0; }

void print_output(std::string_view text) {
  if (write_all(STDOUT_FILENO, text)) return;
  if (errno == EPIPE) throw Error(ExitCode::done, "");  // the reader, such as `head`, has seen enough
  throw environment_error("cannot write to stdout: {}", last_system_error());
}

}  // namespace dictstorm
