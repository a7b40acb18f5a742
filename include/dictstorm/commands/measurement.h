#pragma once

#include "dictstorm/commands/command.h"
#include "dictstorm/commands/outputs.h"
#include "dictstorm/dataset/ddl_session.h"
#include "dictstorm/load/replay.h"
#include "dictstorm/probe/probes.h"
#include "dictstorm/probe/replica_watch.h"

namespace dictstorm {

struct SamplingSpec {
  Duration stall_threshold = 100ms;
  Duration sample_interval = 1s;  ///< 0 turns the sampler off.
  bool instrument = false;
  std::vector<std::string> replicas;  ///< Each a socket's path or HOST:PORT.

  /// They are reached with the account of `source`.
  std::vector<Target> replica_targets(const Target& source) const {
    return transformed(replicas, [&](const std::string& address) { return target_at(address, source); });
  }
};

Options sampling_options(SamplingSpec& spec);

/// Throws a usage error if sampling is off, since a command without a load has nothing else to go by.
void require_sampling(const SamplingSpec& sampling);

/// The flags that every command which measures a server has, and its first and last step.
struct MeasuringFlags {
  bool loads_the_server = false;  ///< Otherwise it only reads.
  bool allow_live = false;
  Outputs outputs;
  ConnectionFlags connection;

  Options options();
  /// Checks the outputs and the replicas, before anything is changed.
  Context begin(const Invocation& invocation, const SamplingSpec& sampling) const;
  /// Applies the gates and writes the reports. In a team, only the leader does.
  ExitCode finish(const Context& context, Measured measured) const;
};

/// --max-lag
Option max_lag_option(std::optional<Duration>& max_lag);

/// Access for `create` and `drop`. Their work waits while a replica is too far behind.
DdlAccess ddl_access(const Context& context, const SamplingSpec& spec, Duration reconnect_timeout,
                     std::optional<Duration> max_lag);

/// --profile-server and --profile-dir.
Options profile_options(bool& wanted, fs::path& folder);

/// The folder that was named, or else one beside the result.
fs::path profile_folder_for(const fs::path& named, const fs::path& journal);

/// The start of a result.
Result result_header(std::string command, const Context& context, const ServerInfo& server);

/// The sampler and the collector around one command's work. In a team, the leader alone samples.
class Measurement {
 public:
  Measurement(const Context& context, const ServerInfo& server, const SamplingSpec& sampling, CollectorSpec spec,
              Result header);

  Collector& collector() { return *collector_; }
  Sampler& sampler() { return *sampler_; }  ///< There is one on the leader, unless sampling is off.

  // In a team, these two give the result of all its members together.
  /// Times blocking DDL that records into one recorder. A failure of `work` still gives the result so far.
  Measured time_ddl(const std::function<void(Recorder&)>& work);

  Result time_replay(Replay& replay);

 private:
  Team& team_;
  std::unique_ptr<ScopeExit> instrumentation_;
  std::unique_ptr<Sampler> sampler_;
  std::optional<ReplicaWatch> replica_;
  std::unique_ptr<Collector> collector_;
};

}  // namespace dictstorm
