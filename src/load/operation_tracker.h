#pragma once

#include <string>

#include "dictstorm/load/scheduler.h"
#include "dictstorm/measure/recorder.h"

namespace dictstorm {

/// An operation that has been sent.
struct SentOperation {
  Scheduled scheduled;
  TimePoint sent;
};

/// Tells a recorder what becomes of one loop's operations and connections. It is pure, like the scheduler.
class OperationTracker {
 public:
  OperationTracker(const Workload& workload, const Schedule& schedule, Recorder& recorder);

  SentOperation sent(const Scheduled& scheduled, TimePoint now);
  void succeeded(const SentOperation& operation, TimePoint now, std::uint64_t rows_changed);

  /// `answered` is false if the connection was lost, so that the error did not come from the server.
  void failed(const SentOperation& operation, TimePoint now, bool answered, unsigned code, const std::string& message);

  /// For what is still in flight at the end.
  void abandoned(const SentOperation& operation, TimePoint now);

  /// Counts what the scheduler never got to send, and returns how many that is.
  std::uint64_t close(const Scheduler& scheduler, TimePoint now);

  void connection_lost(TimePoint now);
  void connection_replaced(TimePoint now);

  std::size_t in_flight() const { return in_flight_; }
  bool is_measured(TimePoint time) const { return time >= schedule_.origin; }

 private:
  void note_answer(const SentOperation& operation, TimePoint now);

  Schedule schedule_;

  Recorder& recorder_;
  std::vector<bool> is_short_;
  std::size_t in_flight_ = 0;
  std::size_t lost_connections_ = 0;
  std::optional<TimePoint> cut_off_since_;
};

}  // namespace dictstorm
