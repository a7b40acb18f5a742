#include "dictstorm/probe/probe_link.h"

#include "dictstorm/mysql/server_info.h"

namespace dictstorm {

Connection& ProbeLink::connected() {
  if (connection_) return *connection_;
  Connection connection(target_, stop_);
  watchdog_.watch(connection);
  prepare_plain_session(connection);
  if (std::exchange(was_connected_, true) && on_reconnect_) on_reconnect_(connection);
  return connection_.emplace(std::move(connection));
}

void ProbeLink::ask(const std::function<void(Connection&)>& question) {
  constexpr Duration kSlowAnswer = 100ms;
  const TimePoint first_asked = waited_since_ = Clock::now();
  TimePoint dead_since = TimePoint::max();
  for (bool again = false;; again = true) {
    try {
      Connection& connection = connected();
      const bool was_cut = dead_since != TimePoint::max();
      // If the watchdog found the server slow before it found the connection dead, the earlier wait still counts.
      if (!was_cut || dead_since - first_asked < kSlowAnswer) waited_since_ = Clock::now();
      question(connection);
      // A stall in which the connection was killed is still one stall.
      if (again && !was_cut && Clock::now() - waited_since() >= kSlowAnswer) waited_since_ = first_asked;
      return;
    } catch (const SqlError& error) {
      if (!error.is(ErrorClass::connection)) throw;
      if (connection_) dead_since = connection_->shared_socket()->found_dead_since;
      connection_.reset();
      if (again) throw;
    }
  }
}

Reply ProbeTally::attempt(const ProbeLink* link, const std::function<ProbeAnswer()>& call) {
  const TimePoint start = Clock::now();
  ProbeState state = ProbeState::ok;
  std::string detail;
  try {
    const ProbeAnswer answer = call();
    state = answer.state;
    detail = answer.detail;
  } catch (const SqlError& error) {
    state = error.is(ErrorClass::connection)           ? ProbeState::unreachable
            : link != nullptr && !link->is_connected() ? ProbeState::refused
            : error.is(ErrorClass::forbidden)          ? ProbeState::forbidden
                                                       : ProbeState::absent;
    detail = split(error.what(), '\n').front();
  } catch (const std::exception& error) {
    const auto* ours = dynamic_cast<const Error*>(&error);
    if (ours != nullptr && ours->exit_code() == ExitCode::interrupted) return Reply::pending;
    state = ProbeState::absent;
    detail = error.what();
  }
  const Reply reply = state == ProbeState::ok            ? Reply::answered
                      : state == ProbeState::unreachable ? Reply::unreachable
                                                         : Reply::refused;
  const std::scoped_lock lock(mutex_);
  ++report_.calls;
  report_.seconds += seconds_since(start);
  if (reply == Reply::answered) return reply;
  ++report_.failures;
  refusals_ += static_cast<std::uint64_t>(reply == Reply::refused);
  // An outage does not change what a probe can do, so it never hides another reason.
  if (reply == Reply::refused || refusals_ == 0) {
    report_.state = state;
    report_.detail = detail;
  }
  return reply;
}

ProbeReport ProbeTally::report() const {
  const std::scoped_lock lock(mutex_);
  ProbeReport report = report_;
  if (report.calls - report.failures > refusals_) report.state = ProbeState::ok;
  return report;
}

}  // namespace dictstorm
