#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "dictstorm/base/clock.h"
#include "dictstorm/load/workload.h"

namespace dictstorm {

/// An even schedule: operation n is due at n / rate. Nothing is queued, so a backlog costs no memory.
struct Pacer {
  double per_second = 0;

  Duration due(std::uint64_t operation) const {
    constexpr double kNever = 4e9;  // still fits the clock when added to now
    return from_seconds(std::fmin(static_cast<double>(operation) / per_second, kNever));
  }

  /// How many operations fall due before `elapsed`.
  std::uint64_t due_before(Duration elapsed) const {
    return static_cast<std::uint64_t>(std::ceil(std::fmax(to_seconds(elapsed), 0) * per_second - 1e-9));
  }
};

/// One loop's share of a run.
struct Schedule {
  std::optional<double> rate;  ///< Of all streams together. Empty for a closed loop.
  std::uint64_t stream = 0;    ///< This loop sends the operations whose number is `stream` modulo `streams`.
  std::uint64_t streams = 1;
  std::size_t connections = 1;
  TimePoint start;
  TimePoint end;
  TimePoint origin = start;  ///< What completes before this is warm-up.
};

/// An operation that is due.
struct Scheduled {
  std::size_t part = 0;  ///< Of the mix.
  std::uint64_t number = 0;
  TimePoint due;
};

/// Says which operation is due. It is pure: it has no clock and no connection.
///
/// At a fixed rate each part of the mix has its own schedule and a bounded share of the connections, so that a slow
/// kind queues behind itself alone.
class Scheduler {
 public:
  Scheduler(const Workload& workload, const Schedule& schedule);

  /// The operation to send now on a free connection, if any is due.
  std::optional<Scheduled> take(TimePoint now);
  void give_back(const Scheduled& scheduled) { --parts_[scheduled.part].in_flight; }

  /// When `take` will next have something, unless `give_back` is called sooner; the end at the latest.
  TimePoint next_due() const;

  /// Visits the operations that were due by `now` and never sent, in groups. `due` is that of a group's last.
  void for_each_unsent(TimePoint now,
                       const std::function<void(std::size_t part, TimePoint due, std::uint64_t count)>& visit) const;

 private:
  struct Part {
    Pacer pacer;
    std::uint64_t next = 0;
    std::size_t in_flight = 0;
    std::size_t most_in_flight = 0;
  };

  std::optional<Scheduled> earliest() const;

  const Workload& workload_;
  Schedule schedule_;
  std::vector<Part> parts_;
  std::uint64_t next_in_closed_loop_;
};

}  // namespace dictstorm
