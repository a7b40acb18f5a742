#include "dictstorm/load/ledger.h"

namespace dictstorm {
namespace {

/// A connection that is lost, or replaced, this quickly was closed by a server that is well.
constexpr Duration kPrompt = 50ms;

}  // namespace

Ledger::Ledger(const Workload& workload, const Schedule& schedule, TimePoint origin, Recorder& recorder)
    : schedule_(schedule), origin_(origin), recorder_(recorder) {
  for (const Share& share : workload.mix()) is_short_.push_back(type_of(share.kind).is_short);
}

Flight Ledger::sent(const Ticket& ticket, TimePoint now) {
  ++in_flight_;
  recorder_.for_each_witness(is_short_[ticket.part], [&](Witness& witness) { witness.asked(now); });
  return {ticket, now};
}

void Ledger::note_answer(const Flight& flight, TimePoint now) {
  recorder_.for_each_witness(is_short_[flight.ticket.part], [&](Witness& witness) { witness.answered(now); });
}

void Ledger::succeeded(const Flight& flight, TimePoint now, std::uint64_t rows_changed) {
  --in_flight_;
  note_answer(flight, now);
  if (!is_measured(now)) return;
  recorder_.record({.kind = flight.ticket.part,
                    .latency = now - flight.ticket.due,
                    .service = schedule_.rate ? std::optional(now - flight.sent) : std::nullopt,
                    .rows_changed = rows_changed});
}

void Ledger::failed(const Flight& flight, TimePoint now, bool answered, unsigned code, const std::string& message) {
  --in_flight_;
  if (answered) {
    note_answer(flight, now);
  } else if (now - flight.sent < kPrompt) {
    recorder_.for_each_witness(is_short_[flight.ticket.part], [](Witness& witness) { witness.withdraw_question(); });
  }
  if (is_measured(now)) recorder_.record_error(flight.ticket.part, code, message);
}

void Ledger::abandoned(const Flight& flight, TimePoint now) {
  if (is_measured(now)) recorder_.record_unanswered(flight.ticket.part, now - flight.ticket.due, 1);
}

std::uint64_t Ledger::close(const Scheduler& scheduler, TimePoint now) {
  std::uint64_t unsent = 0;
  scheduler.for_each_unsent(now, [&](std::size_t part, TimePoint due, std::uint64_t count) {
    unsent += count;
    // Nothing is sent after the end, so their wait is known only up to there.
    if (is_measured(now)) recorder_.record_unanswered(part, std::min(now, schedule_.end) - due, count);
  });
  return unsent;
}

void Ledger::connection_lost(TimePoint now) {
  if (++lost_connections_ < schedule_.connections) return;
  // Work is wanted and has nowhere to go, which is a stall although nothing is in flight.
  cut_off_since_ = now;
  recorder_.set_busy(now);
}

void Ledger::connection_replaced(TimePoint now) {
  --lost_connections_;
  const auto since = std::exchange(cut_off_since_, std::nullopt);
  if (!since) return;
  // The new connection's handshake is the server's first answer.
  if (now - *since >= kPrompt) recorder_.for_each_witness(true, [&](Witness& witness) { witness.answered(now); });
  recorder_.set_idle();
}

}  // namespace dictstorm
