#include "dictstorm/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>
#include <cstdlib>
#include <mutex>

#include "dictstorm/base/text.h"
#include "dictstorm/base/threads.h"
#include "dictstorm/base/units.h"

namespace dictstorm {
namespace {

class Console {
 public:
  Console() {
    logger_->set_formatter(std::make_unique<spdlog::pattern_formatter>("%v", spdlog::pattern_time_type::utc, ""));
  }

  void line(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    const std::string gap =
        dropped_ == 0 ? "" : fmt::format("({} were dropped: stderr was not being read)\n", count_of(dropped_, "line"));
    dropped_ =
        post(fmt::format("{}{}{}\n{}", bar_.empty() ? "" : kEraseLine, gap, printable(text), bar_)) ? 0 : dropped_ + 1;
  }

  void bar(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    if (!text.empty() || !bar_.empty()) post(fmt::format("{}{}", kEraseLine, text));
    bar_ = text;
  }

  void flush() { writer_.flush(500ms); }

 private:
  static constexpr std::string_view kEraseLine = "\r\x1b[K";
  static constexpr std::size_t kMostWaitingLines = 20'000;

  bool post(std::string text) {
    return writer_.post([logger = logger_, text = std::move(text)] { logger->info("{}", text); });
  }

  std::mutex mutex_;
  std::string bar_;
  std::uint64_t dropped_ = 0;
  std::shared_ptr<spdlog::logger> logger_ =
      std::make_shared<spdlog::logger>("dictstorm", std::make_shared<spdlog::sinks::stderr_sink_st>());
  WorkQueue writer_{"log", kMostWaitingLines};
};

Console& console() {
  static Console instance;
  [[maybe_unused]] static const int kFlushesAtExit = std::atexit(flush_log);
  return instance;
}

}  // namespace

void log_line(std::string_view line) { console().line(line); }

void flush_log() { console().flush(); }

void show_progress_bar(std::string_view text) { console().bar(text); }

bool stderr_is_terminal() { return isatty(STDERR_FILENO) != 0; }

bool print_output(std::string_view text) {
  flush_log();  // keeps the order where both streams go to one place
  if (write_all(STDOUT_FILENO, text)) return true;
  if (errno == EPIPE) return false;
  throw environment_error("cannot write to stdout: {}", last_system_error());
}

}  // namespace dictstorm
