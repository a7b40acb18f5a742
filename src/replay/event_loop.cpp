#include "dictstorm/replay/event_loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <algorithm>
#include <array>
#include <deque>

#include "dictstorm/base/process.h"
#include "dictstorm/base/stop.h"
#include "dictstorm/replay/helper_pool.h"
#include "dictstorm/replay/ledger.h"
#include "session.h"

namespace dictstorm {

namespace {

/// A place for one connection. While a helper thread reconnects it, only that thread touches it.
struct Slot {
  std::optional<Session> session;
  std::optional<Flight> flight;
  std::optional<std::uint64_t> table;
  bool looks_up_keys = false;
  bool is_only_a_lookup = false;
};

/// Waits on the sockets. What to send comes from the scheduler, and what happened goes to the ledger.
class EventLoop {
 public:
  EventLoop(const LoopPlan& plan, const Schedule& schedule, std::vector<Connection> connections, Recorder& recorder,
            TouchedTables& touched, const std::stop_token& stop)
      : plan_(plan),
        scheduler_(*plan.workload, schedule),
        ledger_(*plan.workload, schedule, plan.origin, recorder),
        touched_(touched),
        stop_(stop),
        slots_(connections.size()) {
    if (!epoll_ || !wake_ || !timer_) throw environment_error("cannot start an event loop: {}", last_system_error());
    // These two are edge-triggered, so neither needs a read.
    watch(wake_.get(), &wake_, EPOLLIN | EPOLLET);
    watch(timer_.get(), &timer_, EPOLLIN | EPOLLET);
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      slots_[index].session.emplace(std::move(connections[index]));
      put_to_work(slots_[index]);
    }
  }

  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop() { stop_reconnecting_.request(); }

  LoopTotals run() {
    const std::stop_callback wake_on_stop(stop_, [this] { eventfd_write(wake_.get(), 1); });
    const double cpu_at_start = thread_cpu_seconds();
    std::array<epoll_event, 256> events{};
    now_ = Clock::now();
    while (!stop_.stop_requested()) {
      dispatch();
      if (now_ >= plan_.end && ledger_.in_flight() == 0) break;
      if (now_ < plan_.end) set_timer(idle_.empty() ? plan_.end : scheduler_.next_due());
      const int ready = epoll_wait(epoll_.get(), events.data(), static_cast<int>(events.size()), -1);
      now_ = Clock::now();
      for (int index = 0; index < ready; ++index) handle(events[index].data.ptr);
    }
    for (const Slot& slot : slots_) {
      if (slot.flight) ledger_.abandoned(*slot.flight, now_);
    }
    const double seconds = to_seconds(std::min(now_, plan_.end) - plan_.start);
    return {.backlog = ledger_.close(scheduler_, now_),
            .unfinished = ledger_.in_flight(),
            .busy_share = (thread_cpu_seconds() - cpu_at_start) / std::max(seconds, 1e-3)};
  }

 private:
  void watch(int fd, void* owner, std::uint32_t events) {
    epoll_event event{.events = events, .data = {.ptr = owner}};
    if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event) != 0)
      throw environment_error("cannot watch a connection: {}", last_system_error());
  }

  void set_timer(TimePoint when) {
    if (when == timer_at_) return;
    timer_at_ = when;
    const auto nanoseconds = when.time_since_epoch().count();
    const itimerspec spec{.it_value = {.tv_sec = nanoseconds / 1'000'000'000, .tv_nsec = nanoseconds % 1'000'000'000}};
    timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &spec, nullptr);
  }

  static Session& session_of(Slot& slot) {
    return *slot.session;  // NOLINT(bugprone-unchecked-optional-access): empty only while reconnecting
  }

  void put_to_work(Slot& slot) {
    watch(session_of(slot).socket(), &slot, EPOLLIN);
    idle_.push_back(&slot);
  }

  std::optional<Outcome> begin(Slot& slot, const Ticket& ticket) {
    plan_.workload->build(ticket.part, ticket.number, operation_);
    slot.table = operation_.table;
    slot.looks_up_keys = operation_.looks_up_keys;
    slot.is_only_a_lookup = operation_.is_only_a_lookup;
    return session_of(slot).begin(operation_);
  }

  /// Has an outcome once the operation is over.
  std::optional<Outcome> resume(Slot& slot, const Ticket& ticket) {
    const auto outcome = session_of(slot).resume();
    if (!outcome || outcome->error != 0 || !slot.looks_up_keys || !slot.table) return outcome;
    plan_.workload->tables().learn_keys(*slot.table, session_of(slot).last_row());
    return slot.is_only_a_lookup ? begin(slot, ticket) : outcome;
  }

  /// Sends whatever is due, as far as there are free connections.
  void dispatch() {
    while (!idle_.empty()) {
      const std::optional<Ticket> ticket = scheduler_.take(now_);
      if (!ticket) return;
      Slot& slot = *idle_.front();
      idle_.pop_front();
      slot.flight = ledger_.sent(*ticket, now_);
      const auto failure = begin(slot, *ticket);
      // At a fixed rate, a time from before the send would delay the next operation that is due.
      if (plan_.rate || !idle_.empty()) now_ = Clock::now();
      if (failure) complete(slot, *slot.flight, *failure);
    }
  }

  void handle(void* owner) {
    if (owner == &timer_) return;
    if (owner == &wake_) {
      take_back_reconnected();
      return;
    }
    Slot& slot = *static_cast<Slot*>(owner);
    if (!slot.flight) {
      // An idle connection is readable only when the server has hung up.
      if (std::erase(idle_, &slot) > 0) reconnect(slot);
    } else if (const auto outcome = resume(slot, slot.flight->ticket)) {
      now_ = Clock::now();
      complete(slot, *slot.flight, *outcome);
      if (!plan_.rate) dispatch();
    }
  }

  void complete(Slot& slot, Flight flight, const Outcome& outcome) {
    // A stop request shuts the sockets down, so this error is our own doing and the operation stays unanswered.
    if (outcome.error != 0 && stop_.stop_requested()) return;
    const bool lost = outcome.error != 0 && classify(outcome.error) == ErrorClass::connection;
    slot.flight.reset();
    scheduler_.give_back(flight.ticket);
    if (outcome.error != 0) {
      ledger_.failed(flight, now_, !lost, outcome.error, session_of(slot).last_error());
    } else {
      ledger_.succeeded(flight, now_, outcome.rows_changed);
      if (slot.table && ledger_.is_measured(now_)) touched_.touch(*slot.table);
    }
    lost ? reconnect(slot) : idle_.push_back(&slot);
  }

  void reconnect(Slot& slot) {
    if (stop_.stop_requested()) return;
    epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, session_of(slot).socket(), nullptr);
    ledger_.connection_lost(now_);
    reconnectors_.submit([this, &slot] {
      slot.session.reset();
      for (const std::stop_token token = stop_reconnecting_.token(); !slot.session;) {
        try {
          slot.session.emplace(plan_.reconnect(token));
        } catch (const std::exception&) {
          if (!sleep_for(50ms, token)) return;
        }
      }
      const std::scoped_lock lock(reconnected_mutex_);
      reconnected_.push_back(&slot);
      eventfd_write(wake_.get(), 1);
    });
  }

  void take_back_reconnected() {
    const std::scoped_lock lock(reconnected_mutex_);
    for (Slot* slot : std::exchange(reconnected_, {})) {
      ledger_.connection_replaced(now_);
      put_to_work(*slot);
    }
  }

  const LoopPlan& plan_;
  Scheduler scheduler_;
  Ledger ledger_;
  TouchedTables& touched_;
  std::stop_token stop_;
  ChildStop stop_reconnecting_{stop_};
  FileDescriptor epoll_{epoll_create1(EPOLL_CLOEXEC)};
  FileDescriptor wake_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  FileDescriptor timer_{timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)};
  TimePoint timer_at_;
  TimePoint now_;
  std::vector<Slot> slots_;
  std::deque<Slot*> idle_;  ///< First in, first out, so that every connection is used.
  Operation operation_;
  std::mutex reconnected_mutex_;
  std::vector<Slot*> reconnected_;
  HelperPool reconnectors_{"reconnect", 4};  ///< Last, so that its threads end before anything that they use.
};

}  // namespace

LoopTotals run_event_loop(const LoopPlan& plan, std::vector<Connection> connections, Recorder& recorder,
                          TouchedTables& touched, const std::stop_token& stop) {
  const Schedule schedule{plan.rate, plan.stream, plan.streams, connections.size(), plan.start, plan.end};
  return EventLoop(plan, schedule, std::move(connections), recorder, touched, stop).run();
}

}  // namespace dictstorm
