#pragma once

#include <optional>
#include <string>

#include "dictstorm/base/file.h"
#include "dictstorm/base/writer.h"
#include "dictstorm/measure/timeline.h"

namespace dictstorm {

/// Appends a line of JSON for each stall, outage and recovery. Its calls never wait for the file.
class EventLog {
 public:
  /// `-` is stdout. Throws if the file cannot be opened.
  explicit EventLog(fs::path path);
  EventLog(const EventLog&) = delete;
  EventLog& operator=(const EventLog&) = delete;
  ~EventLog() { writer_.flush(500ms); }

  void note(const Pulse& pulse);
  void note(const Stall& stall);

 private:
  /// `details` is a JSON object, whose keys follow `time` and `event`.
  void post(std::string_view event, TimePoint time, std::string_view details);

  fs::path path_;
  std::optional<TimePoint> down_since_;
  Writer writer_{"events", 10'000};
};

}  // namespace dictstorm
