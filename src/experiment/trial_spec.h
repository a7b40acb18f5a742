#pragma once

#include "experiment/runner.h"

namespace dictstorm {

/// The tables, the load and the sandbox of `capacity` and `tune`.
struct TrialSpec {
  ShapeSpec shape;
  bool layout_given = false;
  RunSpec load{.replay = {.time = 150s}};
  Duration budget = 20min;
  ServerSettings settings;
  fs::path mysqld;
  fs::path folder = ".";  ///< For the sandbox, and the progress so far.
};

Options trial_options(TrialSpec& spec);

/// Throws a usage error without a rate, or for a gate that the model cannot follow. Makes the folder.
void check_trials(const TrialSpec& spec, const std::vector<Gate>& gates);

/// Where the user did not choose, picks a layout that the server has and that wastes little disk.
void choose_layout(ShapeSpec& shape, bool layout_given, const Dialect& dialect);

}  // namespace dictstorm
