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

constexpr std::string_view kEraseLine = "\r\x1b[K";
constexpr std::size_t kMostWaitingLines = 20'000;

struct Console {
  Console() {
    logger->set_formatter(std::make_unique<spdlog::pattern_formatter>("%v", spdlog::pattern_time_type::utc, ""));
  }

  bool post(std::string text) {
    return writer.post([logger = logger, text = std::move(text)] { logger->info("{}", text); });
  }

  std::mutex mutex;
  std::string bar;
  std::uint64_t dropped = 0;
  std::shared_ptr<spdlog::logger> logger =
      std::make_shared<spdlog::logger>("dictstorm", std::make_shared<spdlog::sinks::stderr_sink_st>());
  WorkQueue writer{"log", kMostWaitingLines};
};

Console& console() {
  static Console instance;
  [[maybe_unused]] static const int kFlushesAtExit = std::atexit(flush_log);
  return instance;
}

}  // namespace

void log_line(std::string_view line) {
  Console& out = console();
  const std::scoped_lock lock(out.mutex);
  std::string text(out.bar.empty() ? "" : kEraseLine);
  if (out.dropped > 0)
    text += fmt::format("({} were dropped: stderr was not being read)\n", count_of(out.dropped, "line"));
  out.dropped = out.post(text + printable(line) + "\n" + out.bar) ? 0 : out.dropped + 1;
}

void flush_log() { console().writer.flush(500ms); }

void show_progress_bar(std::string_view text) {
  Console& out = console();
  const std::scoped_lock lock(out.mutex);
  if (!text.empty() || !out.bar.empty()) out.post(fmt::format("{}{}", kEraseLine, text));
  out.bar = text;
}

bool stderr_is_terminal() { return isatty(STDERR_FILENO) != 0; }

bool print_output(std::string_view text) {
  flush_log();  // keeps the order where both streams go to one place
  if (write_all(STDOUT_FILENO, text)) return true;
  if (errno == EPIPE) return false;
  throw environment_error("cannot write to stdout: {}", last_system_error());
}

}  // namespace dictstorm
