#pragma once

#include <optional>

#include "dictstorm/commands/context.h"
#include "dictstorm/commands/outputs.h"
#include "dictstorm/dataset/ddl_session.h"
#include "dictstorm/measure/collector.h"
#include "dictstorm/probe/instrumentation.h"
#include "dictstorm/probe/replica_watch.h"

namespace dictstorm {

struct SamplingSpec {
  Duration stall_threshold = 100ms;
  Duration sample_interval = 1s;  ///< 0 turns the sampler off.
  bool instrument = false;
  std::vector<std::string> replicas;  ///< Each a socket's path or HOST:PORT.
};

Options sampling_options(SamplingSpec& spec);

/// Fails now, before anything is changed, if there is a replica to follow and it cannot be.
void check_replica(const Context& context, const SamplingSpec& spec);

/// Throws if other programs are using the server, unless the context allows that. The command has so many connections
/// open. Call it on every member of a team.
void refuse_live_server(const Context& context, const SamplingSpec& spec, int open_connections);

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

  /// Times blocking DDL that records into one recorder. A failure of `work` still gives the result so far.
  Measured time_ddl(const std::function<void(Recorder&)>& work);

 private:
  Team& team_;
  std::optional<Instrumentation> instrumentation_;
  std::unique_ptr<Sampler> sampler_;
  std::optional<ReplicaWatch> replica_;
  std::unique_ptr<Collector> collector_;
};

}  // namespace dictstorm
