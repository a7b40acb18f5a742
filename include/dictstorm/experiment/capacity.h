#pragma once

#include "dictstorm/commands/create.h"
#include "dictstorm/commands/run.h"
#include "dictstorm/mysql/sandbox_settings.h"

namespace dictstorm {

struct CapacitySpec {
  ShapeSpec shape{.shape = {.name = "capacity"}};
  bool layout_given = false;
  bool on_server = false;  ///< Build on the user's server, and not on a sandbox.
  RunSpec load{.replay = {.time = 150s}};
  Duration budget = 20min;
  std::uint64_t most_schemas = 0;  ///< 0 for no limit.
  ServerSettings settings;
  fs::path mysqld;
  fs::path folder = ".";  ///< For the sandbox, and the progress so far.

  /// Throws a usage error unless there is a question that a search can answer.
  void check(const std::vector<Gate>& gates, bool has_connection) const;
};

Options capacity_options(CapacitySpec& spec);

/// Finds the most tenants for which no gate fails. It only reads `theirs`, unless `spec.on_server`. After a failure,
/// the same call continues from what was measured.
Measured find_capacity(const CapacitySpec& spec, const std::vector<Gate>& gates, const std::optional<Context>& theirs,
                       const std::string& command_line, const std::stop_token& stop);

}  // namespace dictstorm
