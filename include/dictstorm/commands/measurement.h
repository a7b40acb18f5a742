#pragma once

#include <optional>

#include "dictstorm/commands/context.h"
#include "dictstorm/commands/delivery.h"
#include "dictstorm/measure/collector.h"
#include "dictstorm/probe/instrumentation.h"
#include "dictstorm/probe/replica_watch.h"

namespace dictstorm {

struct SamplingSpec {
  Duration stall_threshold = 100ms;
  Duration sample_interval = 1s;  ///< 0 turns the sampler off.
  bool instrument = false;
  std::string replica;  ///< A socket's path or HOST:PORT.
};

Options sampling_options(SamplingSpec& spec);

/// Fails now, before anything is changed, if there is a replica to follow and it cannot be.
void check_replica(const Context& context, const SamplingSpec& spec);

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
