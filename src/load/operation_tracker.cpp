#include "dictstorm/load/scheduler.h"

namespace dictstorm {

/// A connection that is lost, or replaced, this quickly was closed by a server that is well.
constexpr Duration kQuickly = 50ms;

OperationTracker::OperationTracker(const Workload& workload, const Schedule& schedule, Recorder& recorder)
    : schedule_(schedule), recorder_(recorder) {
  for (const Share& share : workload.mix()) is_short_.push_back(type_of(share.kind).is_short);
}

SentOperation OperationTracker::sent(const Scheduled& scheduled, TimePoint now) {
  ++in_flight_;
  recorder_.for_each_gap_reporter(is_short_[scheduled.part], [&](GapReporter& reporter) { reporter.asked(now); });
  return {scheduled, now};
}

void OperationTracker::note_answer(const SentOperation& operation, TimePoint now) {
  recorder_.for_each_gap_reporter(is_short_[operation.scheduled.part],
                                  [&](GapReporter& reporter) { reporter.answered(now); });
}

void OperationTracker::succeeded(const SentOperation& operation, TimePoint now, std::uint64_t rows_changed) {
  --in_flight_;
  note_answer(operation, now);
  if (!is_measured(now)) return;
  recorder_.record({.kind = operation.scheduled.part,
                    .latency = now - operation.scheduled.due,
                    .service = schedule_.rate ? std::optional(now - operation.sent) : std::nullopt,
                    .rows_changed = rows_changed});
}

void OperationTracker::failed(const SentOperation& operation, TimePoint now, bool answered, unsigned code,
                              const std::string& message) {
  --in_flight_;
  if (answered) {
    note_answer(operation, now);
  } else if (now - operation.sent < kQuickly) {
    recorder_.for_each_gap_reporter(is_short_[operation.scheduled.part],
                                    [](GapReporter& reporter) { reporter.withdraw_question(); });
  }
  if (is_measured(now)) recorder_.record_error(operation.scheduled.part, code, message);
}

void OperationTracker::abandoned(const SentOperation& operation, TimePoint now) {
  if (is_measured(now)) recorder_.record_unanswered(operation.scheduled.part, now - operation.scheduled.due, 1);
}

std::uint64_t OperationTracker::close(const Scheduler& scheduler, TimePoint now) {
  std::uint64_t unsent = 0;
  scheduler.for_each_unsent(now, [&](std::size_t part, TimePoint due, std::uint64_t count) {
    unsent += count;
    // Nothing is sent after the end, so their wait is known only up to there.
    if (is_measured(now)) recorder_.record_unanswered(part, std::min(now, schedule_.end) - due, count);
  });
  return unsent;
}

void OperationTracker::connection_lost(TimePoint now) {
  if (++lost_connections_ < schedule_.connections) return;
  // With every connection lost nothing can be sent, which is a stall although nothing is in flight.
  cut_off_since_ = now;
  recorder_.set_busy(now);
}

void OperationTracker::connection_replaced(TimePoint now) {
  --lost_connections_;
  const auto since = std::exchange(cut_off_since_, std::nullopt);
  if (!since) return;
  // The new connection's handshake is the server's first answer.
  if (now - *since >= kQuickly)
    recorder_.for_each_gap_reporter(true, [&](GapReporter& reporter) { reporter.answered(now); });
  recorder_.set_idle();
}

}  // namespace dictstorm
