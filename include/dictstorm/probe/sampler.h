#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "dictstorm/base/clock.h"
#include "dictstorm/base/stop.h"
#include "dictstorm/probe/probes.h"

namespace dictstorm {

struct Poll {
  Sample sample;
  std::string text;  ///< Kept inside a stall only, and shortened.
};

/// Times are CLOCK_MONOTONIC seconds.
struct Findings {
  std::vector<Poll> polls;
  std::vector<Reading> readings;
};

/// Reads the server's state on threads and connections of its own. The status poll has one to itself, so that no
/// other probe can hold it up. Changes nothing on the server.
class Sampler {
 public:
  /// Returns once each probe has answered, or after a short wait.
  Sampler(Target target, std::optional<int> server_process, Duration interval, const std::stop_token& stop);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler() { stop_.request(); }

  /// While a stall lasts, samples are taken at once and then more often.
  void set_in_stall(bool in_stall);

  /// Reads everything now, and counts from here.
  void restart_counters();

  /// Takes a last reading if the server gives one promptly, and stops.
  void finish();

  Findings take_findings();
  std::map<std::string, ProbeReport> probes() const;

  /// How far each cumulative value advanced. Empty after a server restart, or without a last reading.
  Numbers counters() const;

 private:
  struct Lane;
  using Ask = std::function<void(Lane&, bool in_stall)>;

  void run_lane(const Ask& ask, Duration quickest);
  void read_everything_now(Duration patience);
  Reply attempt(const std::string& name, const std::function<void()>& body);
  Connection& connection_of(Lane& lane);
  void poll_status(Lane& lane, bool in_stall);
  void take_reading(const std::string& name, const std::function<Numbers()>& read);

  Target target_;
  Duration interval_;
  ChildStop stop_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<int> server_process_;
  bool in_stall_ = false;
  std::uint64_t stalls_seen_ = 0;
  std::uint64_t round_ = 0;
  std::size_t lanes_in_round_ = 0;
  Findings findings_;
  std::map<std::string, ProbeReport> probes_;
  std::map<std::string, Reading> first_;
  std::map<std::string, Reading> last_;
  double finished_at_ = 0;
  bool reconnected_ = false;

  std::vector<std::jthread> threads_;
};

}  // namespace dictstorm
