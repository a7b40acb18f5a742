#pragma once

#include "dictstorm/commands/command.h"
#include "dictstorm/commands/measurement.h"
#include "dictstorm/commands/shape_spec.h"
#include "dictstorm/dataset/creation.h"
#include "dictstorm/load/jobs.h"
#include "dictstorm/report/document.h"

// The commands that an experiment can also take as its steps.

namespace dictstorm {

struct CreateSpec {
  ShapeSpec shape;
  CreationSpec creation;
  Duration reconnect_timeout = 5min;
  std::optional<Duration> max_lag;
  SamplingSpec sampling;
};

Options create_options(CreateSpec& spec);
Option reconnect_option(Duration& timeout);

Measured create_dataset(const Context& context, CreateSpec spec);

/// The short form of `plan`, before `create` starts.
void log_preflight(const Shape& shape, const ServerInfo& server);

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
  LogSpec log;
  bool yes = false;        ///< Do not ask before a sweep writes to what dictstorm did not make.
  fs::path script_folder;  ///< Where a script's path starts; empty for the current folder.

  /// Throws a usage error where options contradict each other.
  void check() const;
};

Options run_options(RunSpec& spec);

/// Those of `run_options` that have these names.
Options run_options_named(RunSpec& spec, std::initializer_list<std::string_view> names);

Measured run_workload(const Context& context, RunSpec spec);

struct StatusSpec {
  std::string dataset;  ///< Empty for all.
  bool verify = false;
  bool footprint = false;
};

struct Status {
  Sections document;
  bool intact = true;  ///< False if verifying found something missing.
  Result result;       ///< Of the last dataset shown; its measures hold the counts and the footprint.
};

Status dataset_status(const Context& context, const StatusSpec& spec);

struct DropSpec {
  std::string dataset = "storm";
  std::uint64_t connections = 8;
  std::uint64_t batch = 20;
  Duration reconnect_timeout = 5min;
  std::optional<Duration> max_lag;
  SamplingSpec sampling;
};

Options drop_options(DropSpec& spec);

/// `confirm` is asked, with a description of the dataset, once the drop is known to be possible; it throws to refuse.
Measured drop_dataset(const Context& context, const DropSpec& spec,
                      const std::function<void(const std::string&)>& confirm = {});

}  // namespace dictstorm
