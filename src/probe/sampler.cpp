#include "dictstorm/probe/sampler.h"

#include <algorithm>

#include "dictstorm/probe/status_parser.h"

namespace dictstorm {

namespace {

constexpr std::size_t kLanes = 4;

double monotonic_now() { return to_seconds(Clock::now().time_since_epoch()); }

/// The waits are at the start and the main thread at the end.
std::string shortened(const std::string& text) {
  constexpr std::size_t kHead = 24'000;
  constexpr std::size_t kTail = 8'000;
  if (text.size() <= kHead + kTail) return text;
  return text.substr(0, text.rfind('\n', kHead)) + "\n... shortened by dictstorm ..." +
         text.substr(std::min(text.find('\n', text.size() - kTail), text.size()));
}

}  // namespace

struct Sampler::Lane {
  std::optional<Connection> connection;
  bool was_connected = false;
};

Sampler::Sampler(Target target, std::optional<int> server_process, Duration interval, const std::stop_token& stop)
    : target_(std::move(target)), interval_(interval), stop_(stop), server_process_(server_process) {
  const auto start = [&](const char* name, Duration quickest, const Ask& ask) {
    threads_.push_back(named_thread(name, [this, ask, quickest](const std::stop_token&) { run_lane(ask, quickest); }));
  };
  const auto reading = [this](const std::vector<Probe>& probes) {
    return [this, probes](Lane& lane, bool in_stall) {
      for (const Probe& probe : probes) {
        take_reading(probe.name, [&] {
          try {
            return probe.read(connection_of(lane), in_stall);
          } catch (const SqlError& error) {
            if (error.is(ErrorClass::connection)) lane.connection.reset();
            throw;
          }
        });
      }
    };
  };
  start("sampler", 40ms, [this](Lane& lane, bool in_stall) { poll_status(lane, in_stall); });
  start("probe-threads", 100ms, reading(unblockable_probes()));
  start("probe-counters", 500ms, reading(blockable_probes()));
  start("probe-host", 500ms, [this](Lane&, bool) {
    take_reading("host", [this] {
      const std::scoped_lock lock(mutex_);
      return read_host(server_process_);
    });
  });
  read_everything_now(2s);
}

void Sampler::run_lane(const Ask& ask, Duration quickest) {
  Lane lane;
  std::uint64_t round = 0;
  std::uint64_t stalls_seen = 0;
  Duration pace = quickest;
  TimePoint regular = TimePoint::max();
  TimePoint next = Clock::now() + 1h;
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, stop_.token(), next, [&] { return round_ != round || stalls_seen_ != stalls_seen; });
    if (stop_.token().stop_requested()) return;
    const bool asked = std::exchange(round, round_) != round_;
    pace = std::exchange(stalls_seen, stalls_seen_) != stalls_seen_ ? quickest : std::min(pace * 3 / 2, interval_);
    const bool in_stall = in_stall_;
    lock.unlock();

    ask(lane, in_stall);

    // Half an interval off the start, so that each second's line has a sample well inside it.
    const TimePoint now = Clock::now();
    if (asked) regular = now + interval_ / 2;
    while (regular <= now) regular += interval_;
    next = in_stall ? std::min(regular, now + pace) : regular;
    lock.lock();
    if (asked && round == round_ && ++lanes_in_round_ == kLanes) changed_.notify_all();
  }
}

void Sampler::read_everything_now(Duration patience) {
  std::unique_lock lock(mutex_);
  ++round_;
  lanes_in_round_ = 0;
  changed_.notify_all();
  changed_.wait_for(lock, stop_.token(), patience, [&] { return lanes_in_round_ == kLanes; });
}

Connection& Sampler::connection_of(Lane& lane) {
  if (lane.connection) return *lane.connection;
  Connection connection(target_, stop_.token());
  connection.execute("SET autocommit=1");
  if (std::exchange(lane.was_connected, true)) {
    const auto process = read_server_info(connection).process;
    const std::scoped_lock lock(mutex_);
    server_process_ = process;
    reconnected_ = true;
  }
  return lane.connection.emplace(std::move(connection));
}

Reply Sampler::attempt(const std::string& name, const std::function<void()>& body) {
  const TimePoint start = Clock::now();
  ProbeState state = ProbeState::ok;
  std::string detail;
  try {
    body();
  } catch (const ProbeUnavailable& unavailable) {
    state = unavailable.state;
    detail = unavailable.what();
  } catch (const SqlError& error) {
    const bool lost = error.is(ErrorClass::connection);
    state = lost                              ? ProbeState::unreachable
            : error.is(ErrorClass::forbidden) ? ProbeState::forbidden
                                              : ProbeState::absent;
    detail = split(error.what(), '\n').front();
  } catch (const std::exception& error) {
    if (stop_.token().stop_requested()) return Reply::pending;
    state = ProbeState::absent;
    detail = error.what();
  }
  const std::scoped_lock lock(mutex_);
  ProbeReport& report = probes_[name];
  // An outage does not change what a probe can do.
  if (report.calls == 0 || (report.state != ProbeState::ok && state != ProbeState::unreachable)) {
    report.state = state;
    report.detail = detail;
  }
  ++report.calls;
  report.seconds += seconds_since(start);
  return state == ProbeState::ok            ? Reply::answered
         : state == ProbeState::unreachable ? Reply::unreachable
                                            : Reply::refused;
}

void Sampler::poll_status(Lane& lane, bool in_stall) {
  Poll poll;
  poll.sample.at_s = monotonic_now();
  poll.sample.reply = attempt("status", [&] {
    const Rows rows = connection_of(lane).query("SHOW ENGINE INNODB STATUS");
    if (rows.empty()) throw ProbeUnavailable(ProbeState::absent, "SHOW ENGINE INNODB STATUS returns no row here");
    static_cast<Snapshot&>(poll.sample) = parse_status(rows[0].back());
    if (in_stall || poll.sample.waits > 0U) poll.text = shortened(rows[0].back());
  });
  if (poll.sample.reply == Reply::unreachable) lane.connection.reset();
  poll.sample.took_s = monotonic_now() - poll.sample.at_s;
  const std::scoped_lock lock(mutex_);
  findings_.polls.push_back(std::move(poll));
}

void Sampler::take_reading(const std::string& name, const std::function<Numbers()>& read) {
  Reading reading{.at_s = monotonic_now(), .probe = name};
  if (attempt(name, [&] { reading.values = read(); }) != Reply::answered) return;
  reading.took_s = monotonic_now() - reading.at_s;
  const std::scoped_lock lock(mutex_);
  first_.try_emplace(name, reading);
  last_[name] = reading;
  findings_.readings.push_back(std::move(reading));
}

void Sampler::set_in_stall(bool in_stall) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(in_stall_, in_stall) || !in_stall) return;
  ++stalls_seen_;
  changed_.notify_all();
}

void Sampler::restart_counters() {
  const std::scoped_lock lock(mutex_);
  first_.clear();
  reconnected_ = false;
  ++round_;
  lanes_in_round_ = 0;
  changed_.notify_all();
}

void Sampler::finish() {
  finished_at_ = monotonic_now();
  read_everything_now(700ms);
  stop_.request();
  threads_.clear();
}

Findings Sampler::take_findings() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(findings_, {});
}

std::map<std::string, ProbeReport> Sampler::probes() const {
  const std::scoped_lock lock(mutex_);
  return probes_;
}

Numbers Sampler::counters() const {
  const std::scoped_lock lock(mutex_);
  Numbers advanced;
  if (reconnected_) return advanced;
  for (const auto& [probe, first] : first_) {
    const Reading& last = last_.at(probe);
    if (last.at_s < finished_at_) continue;
    for (const auto& [name, value] : last.values) {
      const auto before = lookup(first.values, name);
      if (before && value >= *before && is_cumulative(probe, name)) advanced[name] = value - *before;
    }
  }
  return advanced;
}

}  // namespace dictstorm
