#include "dictstorm/probe/canary.h"

#include "dictstorm/probe/probes.h"

namespace dictstorm {

Canary::Canary(const Target& target, Watchdog& watchdog, Duration period, std::function<bool()> wanted,
               const std::stop_token& stop)
    : stop_(stop), link_(target, watchdog, stop_.token()), wanted_(std::move(wanted)), last_answer_(Clock::now()) {
  thread_ = named_thread("canary", [this, period](const std::stop_token&) { run(period); });
}

/// With these statistics on, the query reads a row for each compressed index while it holds DICT_SYS.
void Canary::check_cost(Connection& connection) {
  if (connection.query("SHOW GLOBAL VARIABLES WHERE variable_name = 'innodb_cmp_per_index_enabled' AND value = 'ON'")
          .empty())
    return;
  const std::scoped_lock lock(mutex_);
  unusable_ = {.state = ProbeState::off,
               .detail = "innodb_cmp_per_index_enabled is on, which could make its query costly"};
}

void Canary::run(Duration period) {
  // The first query is sent unasked, so that the connection is there when a stall begins.
  for (Reply reply = sing(); sleep_for(reply == Reply::refused ? Duration(1s) : period, stop_.token());) {
    if (reply != Reply::answered || wanted_()) reply = sing();
  }
}

void Canary::send_query(Connection& connection) {
  std::unique_lock lock(mutex_);
  asking_ = true;
  const bool allowed = !unusable_;
  lock.unlock();
  const ScopeExit answered([&] {
    lock.lock();
    asking_ = false;
  });
  try {
    connection.execute(allowed ? kCanaryQuery : "SELECT 1");
  } catch (const SqlError& error) {
    if (error.is(ErrorClass::connection)) throw;
    // An error is an answer too. If it will come every time, the next query is a plain one.
    const std::scoped_lock held(mutex_);
    if (error.is(ErrorClass::forbidden) || error.is(ErrorClass::missing))
      unusable_ = {.state = error.is(ErrorClass::forbidden) ? ProbeState::forbidden : ProbeState::absent,
                   .detail = error.what()};
  }
}

Reply Canary::sing() {
  constexpr Duration kShortestWaitOfNote = 5ms;
  const TimePoint start = Clock::now();
  const Reply reply = tally_.attempt(&link_, [&] {
    if (!link_.is_connected()) link_.ask([&](Connection& connection) { check_cost(connection); });
    link_.ask([&](Connection& connection) { send_query(connection); });
  });
  const TimePoint now = Clock::now();
  const std::scoped_lock lock(mutex_);
  if (reply == Reply::unreachable) unreachable_since_ = unreachable_since_.value_or(start);
  if (reply == Reply::unreachable || reply == Reply::pending) return reply;
  const TimePoint asked =
      std::exchange(unreachable_since_, std::nullopt).value_or(reply == Reply::answered ? link_.waited_since() : now);
  if (now - asked >= kShortestWaitOfNote)
    news_.ended.push_back({monotonic_seconds(last_answer_), monotonic_seconds(asked), monotonic_seconds(now)});
  last_answer_ = now;
  news_.sight = reply == Reply::refused ? CanarySight::blind
                : unusable_             ? CanarySight::freezes
                                        : CanarySight::dictionary;
  return reply;
}

CanaryNews Canary::take_news() {
  const std::scoped_lock lock(mutex_);
  CanaryNews news = std::exchange(news_, {.sight = news_.sight});
  if (asking_ || unreachable_since_) {
    news.open = {monotonic_seconds(last_answer_), monotonic_seconds(unreachable_since_.value_or(link_.waited_since())),
                 monotonic_seconds(Clock::now())};
  }
  return news;
}

ProbeReport Canary::report() const {
  ProbeReport report = tally_.report();
  const std::scoped_lock lock(mutex_);
  if (unusable_ && report.state == ProbeState::ok) {
    report.state = unusable_->state;
    report.detail = unusable_->detail;
  }
  return report;
}

}  // namespace dictstorm
