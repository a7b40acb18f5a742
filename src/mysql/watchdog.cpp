#include "dictstorm/mysql/watchdog.h"

#include <algorithm>
#include <set>

namespace dictstorm {
namespace {

/// The ids of the connections that the server is running a statement for. Any account can see its own.
std::optional<std::set<std::uint64_t>> working_connections(const Target& target, const std::stop_token& stop) {
  constexpr std::size_t kCommand = 4;
  constexpr Duration kLongestCheck = 10s;
  const TimeLimit give_up(stop, kLongestCheck);
  try {
    Connection connection(target, give_up.token());
    std::set<std::uint64_t> working;
    connection.for_each_row("SHOW PROCESSLIST", [&](const Row& row) {
      if (row.at(kCommand) != "Sleep") working.insert(whole_number<std::uint64_t>(row.at(0)).value_or(0));
    });
    // A proxy hands out ids of its own, and then the list says nothing about ours.
    return working.contains(connection.lifeline()->id) ? std::optional(working) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Watchdog::Watchdog(Target target, Duration patience, const std::stop_token& stop)
    : target_(std::move(target)), patience_(patience), stop_(stop) {
  thread_ = named_thread("watchdog", [this](const std::stop_token&) {
    while (sleep_for(patience_ / 2, stop_.token())) check_all();
  });
}

void Watchdog::watch(const Connection& connection) {
  const std::scoped_lock lock(mutex_);
  newcomers_.push_back({connection.lifeline()});
}

void Watchdog::check_all() {
  {
    const std::scoped_lock lock(mutex_);
    watched_.insert(watched_.end(), newcomers_.begin(), newcomers_.end());
    newcomers_.clear();
  }
  std::erase_if(watched_, [](const Watched& watched) { return watched.lifeline.expired(); });
  const TimePoint asked = Clock::now();
  const auto is_overdue = [&](const Watched& watched) {
    const auto lifeline = watched.lifeline.lock();
    return lifeline && lifeline->waiting_since.load() <= asked - patience_;
  };
  if (std::ranges::none_of(watched_, is_overdue)) return;

  const auto working = working_connections(target_, stop_.token());
  const TimePoint answered = Clock::now();
  // An answer that has just left the server gets time to arrive.
  if (!sleep_for(patience_ / 4, stop_.token())) return;
  for (Watched& watched : watched_) {
    const auto lifeline = watched.lifeline.lock();
    if (!lifeline || !is_overdue(watched)) continue;
    const bool dead = working && !working->contains(lifeline->id);
    if (!dead || answered - asked > patience_) watched.excused_until = answered;
    if (!dead) continue;
    lifeline->found_dead_since = std::max(lifeline->waiting_since.load(), watched.excused_until);
    lifeline->cut();
  }
}

}  // namespace dictstorm
