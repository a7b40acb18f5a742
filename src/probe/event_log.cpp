#include <fcntl.h>
#include <unistd.h>
#include <tuple>

#include "dictstorm/base/log.h"
#include "dictstorm/probe/monitoring.h"
#include "dictstorm/result/json.h"

namespace dictstorm {
namespace {

/// The file is opened for each line, so that rotating it needs no signal.
bool append(const fs::path& path, std::string_view line) {
  if (path == "-") return write_all(STDOUT_FILENO, line);
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (!file) return false;
  const off_t length = lseek(file.get(), 0, SEEK_END);
  if (write_all(file.get(), line)) return true;
  // Half a line would spoil the next one too.
  const int cause = errno;
  std::ignore = ftruncate(file.get(), length);
  errno = cause;
  return false;
}

}  // namespace

EventLog::EventLog(fs::path path) : path_(std::move(path)) {
  // Opening a pipe would wait for its reader.
  if (!is_special(path_) && !append(path_, ""))
    throw usage_error("cannot write {}: {}", path_.string(), last_system_error());
}

void EventLog::post(std::string_view event, TimePoint time, std::string_view details) {
  const std::string line = fmt::format("{{\"time\":\"{}\",\"event\":\"{}\"{}{}\n", utc_at(time), event,
                                       details == "{}" ? "" : ",", details.substr(1));
  const bool queued = writer_.post([path = path_, line] {
    if (!append(path, line)) log_warning("an event was lost: cannot write {}: {}", path.string(), last_system_error());
  });
  if (!queued) log_warning("an event was lost: {} is not being read", path_.string());
}

void EventLog::note(const ServerState& state) {
  const TimePoint now = Clock::now();
  if (state.server_up == false && !down_since_) {
    down_since_ = now;
    post("outage", now, "{}");
  } else if (state.server_up == true && down_since_) {
    post("recovery", now, fmt::format("{{\"duration_s\":{:.3f}}}", to_seconds(now - *down_since_)));
    down_since_.reset();
  }
}

void EventLog::note(const Stall& stall) {
  post("stall", TimePoint(from_seconds(stall.monotonic_end_s)), stall_to_json(stall));
}

}  // namespace dictstorm
