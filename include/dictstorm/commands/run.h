#pragma once

#include "dictstorm/commands/measurement.h"
#include "dictstorm/load/jobs.h"

namespace dictstorm {

struct RunSpec {
  std::string dataset = "storm";
  WorkloadSpec workload;
  std::optional<std::uint64_t> seed;
  ReplaySpec replay;
  SamplingSpec sampling;
  bool profile_server = false;
  fs::path profile_folder;
  std::string existing;       ///< A pattern for LIKE: replay on these schemas, and not on a dataset.
  std::uint64_t schemas = 0;  ///< Of the dataset; 0 for all.
  std::optional<Costs> costs;
  JobsSpec jobs;
  bool yes = false;        ///< Do not ask before a sweep writes to what dictstorm did not make.
  fs::path script_folder;  ///< Where a script's path starts; empty for the current folder.

  /// Throws a usage error where options contradict each other.
  void check() const;
};

Options run_options(RunSpec& spec);

/// Those of `run_options` that have these names.
Options run_options_named(RunSpec& spec, std::initializer_list<std::string_view> names);

Measured run_workload(const Context& context, const RunSpec& spec);

}  // namespace dictstorm
