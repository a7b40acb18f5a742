#include "dictstorm/replay/event_loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <algorithm>
#include <array>

#include "dictstorm/base/process.h"
#include "dictstorm/base/stop.h"
#include "dictstorm/replay/helper_pool.h"
#include "dictstorm/workload/pacer.h"

namespace dictstorm {

namespace {

/// A connection and its operation. While it is lent to a helper thread, only that thread touches it.
struct Slot {
  enum class State : std::uint8_t { idle, waiting, lent, reconnecting };

  std::optional<Connection> connection;
  State state = State::idle;
  std::size_t part = 0;
  std::uint64_t table = 0;
  TimePoint due;
  TimePoint sent;
  TimePoint done;
  Outcome outcome;
  Slot* next_idle = nullptr;
};

/// One kind of the mix. At a fixed rate each has its own schedule and a bounded share of the connections, so that
/// a slow kind queues behind itself alone.
struct Part {
  Pacer pacer;
  std::uint64_t next = 0;
  std::size_t in_flight = 0;
  std::size_t most_in_flight = 0;
  bool is_short = true;
  bool tells_stalls = true;
};

class EventLoop {
 public:
  EventLoop(const LoopPlan& plan, std::vector<Connection> connections, Recorder& recorder, TouchedTables& touched,
            const std::stop_token& stop)
      : plan_(plan),
        recorder_(recorder),
        touched_(touched),
        stop_(stop),
        slots_(connections.size()),
        next_(plan.stream) {
    if (!epoll_ || !wake_ || !timer_) throw environment_error("cannot start an event loop: {}", last_system_error());
    watch(wake_.get(), &wake_, EPOLLIN | EPOLLET);
    watch(timer_.get(), &timer_, EPOLLIN | EPOLLET);  // edge-triggered, so neither needs a read
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      watch(slots_[index].connection.emplace(std::move(connections[index])).socket(), &slots_[index], EPOLLIN);
      make_idle(slots_[index]);
    }
    const Mix& mix = plan.workload->mix();
    const bool any_short = plan.workload->includes(is_short);
    for (const Share& share : mix) {
      const std::size_t others = std::min(mix.size(), slots_.size()) - 1;
      parts_.push_back(
          {.pacer = {plan.rate.value_or(0) * share.share},
           .next = plan.stream,
           .most_in_flight = share.kind == Kind::read ? slots_.size() - others : slots_.size() / (others + 1),
           .is_short = is_short(share.kind),
           .tells_stalls = is_short(share.kind) || !any_short});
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
      set_timer(dispatch());
      if (now_ >= plan_.end && in_flight_ == 0) break;
      const int ready = epoll_wait(epoll_.get(), events.data(), static_cast<int>(events.size()), -1);
      now_ = Clock::now();
      for (int index = 0; index < ready; ++index) handle(events[index].data.ptr);
    }
    totals_.unfinished += in_flight_;
    totals_.busy_share = (thread_cpu_seconds() - cpu_at_start) / std::max(to_seconds(now_ - plan_.start), 1e-3);
    for (const Part& part : parts_) {
      const std::uint64_t due = part.pacer.due_before(std::min(now_, plan_.end) - plan_.start);
      if (due > part.next) totals_.backlog += (due - part.next + plan_.streams - 1) / plan_.streams;
    }
    return totals_;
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

  // Idle connections queue first in, first out, so that all of them are used.
  void make_idle(Slot& slot) {
    slot.state = Slot::State::idle;
    slot.next_idle = nullptr;
    (first_idle_ == nullptr ? first_idle_ : last_idle_->next_idle) = &slot;
    last_idle_ = &slot;
  }

  void remove_idle(Slot& slot) {
    Slot* previous = nullptr;
    for (Slot* other = first_idle_; other != &slot; other = other->next_idle) previous = other;
    (previous == nullptr ? first_idle_ : previous->next_idle) = slot.next_idle;
    if (last_idle_ == &slot) last_idle_ = previous;
  }

  /// Sends whatever can go now, and returns when to wake if nothing else happens.
  TimePoint dispatch() {
    if (!plan_.rate) {
      for (; first_idle_ != nullptr && now_ < plan_.end; next_ += plan_.streams)
        send(plan_.workload->choose(next_), next_, now_);
      return plan_.end;
    }
    // The last operations due must not be lost to a late wake-up.
    while (first_idle_ != nullptr && now_ < plan_.end + 10ms) {
      Part* earliest = nullptr;
      TimePoint due = plan_.end;
      for (Part& part : parts_) {
        const TimePoint its_due = plan_.start + part.pacer.due(part.next);
        if (part.in_flight >= part.most_in_flight || its_due >= due) continue;
        earliest = &part;
        due = its_due;
      }
      if (earliest == nullptr || due > now_) return due;
      send(static_cast<std::size_t>(earliest - parts_.data()),
           std::exchange(earliest->next, earliest->next + plan_.streams), due);
    }
    return plan_.end;
  }

  void send(std::size_t part, std::uint64_t operation, TimePoint due) {
    Slot& slot = *first_idle_;
    remove_idle(slot);
    slot.part = part;
    slot.table = plan_.workload->render(part, operation, sql_);
    slot.sent = now_ = Clock::now();
    slot.due = plan_.rate ? due : slot.sent;
    ++in_flight_;
    ++parts_[part].in_flight;
    if (parts_[part].tells_stalls) ++telling_;
    update_activity(slot.due);
    if (!parts_[part].is_short) {
      lend(slot);
      return;
    }
    slot.state = Slot::State::waiting;
    slot.outcome = connection_of(slot).send({sql_.data(), sql_.size()});
    if (slot.outcome.error == 0) return;
    slot.done = now_;
    complete(slot);
  }

  static Connection& connection_of(Slot& slot) {
    return *slot.connection;  // NOLINT(bugprone-unchecked-optional-access): empty only while reconnecting
  }

  void handle(void* owner) {
    if (owner == &timer_) return;
    if (owner == &wake_) {
      take_back();
      return;
    }
    Slot& slot = *static_cast<Slot*>(owner);
    if (slot.state == Slot::State::waiting) {
      receive(slot);
      if (!plan_.rate) dispatch();
    } else if (slot.state == Slot::State::idle) {  // the server hung up
      remove_idle(slot);
      replace_connection(slot);
    }
  }

  void receive(Slot& slot) {
    const TimePoint before = Clock::now();
    slot.outcome = connection_of(slot).receive();
    slot.done = now_ = Clock::now();
    // The library waits for the rest of a reply that has only partly arrived, and every other connection with it.
    if (now_ - before > 1ms && before >= plan_.origin) totals_.blocked += now_ - before;
    complete(slot);
  }

  void complete(Slot& slot) {
    const unsigned error = slot.outcome.error;
    if (error != 0 && stop_.stop_requested()) return;  // our own doing: it stays unfinished
    const bool lost = error != 0 && classify(error) == ErrorClass::connection;
    Part& part = parts_[slot.part];
    if (!lost && part.tells_stalls) recorder_.answered(slot.done);
    if (slot.done >= plan_.origin && error != 0) {
      recorder_.record_error(slot.part, error, connection_of(slot).last_error());
    } else if (slot.done >= plan_.origin) {
      recorder_.record({.kind = slot.part,
                        .latency = slot.done - slot.due,
                        .service = plan_.rate ? std::optional(slot.done - slot.sent) : std::nullopt,
                        .rows_changed = slot.outcome.rows_changed});
      touched_.touch(slot.table);
    }
    --in_flight_;
    --part.in_flight;
    if (part.tells_stalls) --telling_;
    lost ? replace_connection(slot) : make_idle(slot);
    update_activity(now_);
  }

  /// An outage counts as busy: the work is wanted, and has nowhere to go.
  void update_activity(TimePoint since) {
    const bool busy = telling_ > 0 || (reconnecting_ > 0 && first_idle_ == nullptr);
    if (std::exchange(busy_, busy) != busy) busy ? recorder_.set_busy(since) : recorder_.set_idle();
  }

  void lend(Slot& slot) {
    epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, connection_of(slot).socket(), nullptr);
    slot.state = Slot::State::lent;
    helpers_.submit([this, &slot, sql = fmt::to_string(sql_)] {
      slot.sent = Clock::now();
      if (!plan_.rate) slot.due = slot.sent;
      slot.outcome = connection_of(slot).try_execute(sql);
      slot.done = Clock::now();
      give_back(slot);
    });
  }

  void replace_connection(Slot& slot) {
    epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, connection_of(slot).socket(), nullptr);
    slot.state = Slot::State::reconnecting;
    ++reconnecting_;
    update_activity(now_);
    reconnectors_.submit([this, &slot] {
      slot.connection.reset();
      for (const std::stop_token token = stop_reconnecting_.token(); !slot.connection;) {
        try {
          slot.connection.emplace(plan_.reconnect(token));
        } catch (const std::exception&) {
          if (!sleep_for(50ms, token)) return;
        }
      }
      give_back(slot);
    });
  }

  void give_back(Slot& slot) {
    const std::scoped_lock lock(returned_mutex_);
    returned_.push_back(&slot);
    eventfd_write(wake_.get(), 1);
  }

  void take_back() {
    std::vector<Slot*> returned;
    {
      const std::scoped_lock lock(returned_mutex_);
      returned.swap(returned_);
    }
    for (Slot* slot : returned) {
      watch(connection_of(*slot).socket(), slot, EPOLLIN);
      if (slot->state == Slot::State::lent) {
        complete(*slot);
      } else {
        --reconnecting_;
        make_idle(*slot);  // still busy, so that the outage and the first reply make one stall
      }
    }
  }

  const LoopPlan& plan_;
  Recorder& recorder_;
  TouchedTables& touched_;
  std::stop_token stop_;
  ChildStop stop_reconnecting_{stop_};
  FileDescriptor epoll_{epoll_create1(EPOLL_CLOEXEC)};
  FileDescriptor wake_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  FileDescriptor timer_{timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)};
  TimePoint timer_at_;
  TimePoint now_;
  std::vector<Slot> slots_;
  Slot* first_idle_ = nullptr;
  Slot* last_idle_ = nullptr;
  std::vector<Part> parts_;
  std::uint64_t next_;
  std::size_t in_flight_ = 0;
  std::size_t telling_ = 0;
  std::size_t reconnecting_ = 0;
  bool busy_ = false;
  fmt::memory_buffer sql_;
  LoopTotals totals_;
  std::mutex returned_mutex_;
  std::vector<Slot*> returned_;
  // Last, so that their threads end before anything that they use.
  HelperPool helpers_{"blocking", slots_.size()};
  HelperPool reconnectors_{"reconnect", 4};
};

}  // namespace

LoopTotals run_event_loop(const LoopPlan& plan, std::vector<Connection> connections, Recorder& recorder,
                          TouchedTables& touched, const std::stop_token& stop) {
  return EventLoop(plan, std::move(connections), recorder, touched, stop).run();
}

}  // namespace dictstorm
