#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dictstorm/commands/create.h"
#include "dictstorm/commands/drop.h"
#include "dictstorm/commands/run.h"
#include "dictstorm/sandbox/profile.h"

namespace dictstorm {

inline constexpr int kStudyFormat = 1;

enum class Action : std::uint8_t { create, run, restart, footprint, drop };
constexpr auto names_of(Action) { return EnumNames<Action, 5>{{"create", "run", "restart", "footprint", "drop"}}; }

/// One step as one variant takes it. Only the spec of its action is used.
struct StudyStep {
  Action action = Action::run;
  std::string name;
  CreateSpec create;
  RunSpec run;
  DropSpec drop;
  fs::path restart_with;  ///< Another mysqld, to time an upgrade.
};

struct Variant {
  std::string name;
  SandboxSpec server;
  fs::path data_folder;  ///< Where its sandbox goes; empty for the study's own folder.
  CreateSpec dataset;
  std::vector<StudyStep> steps;  ///< Without a `create`, the dataset is built beforehand and copied.
  Texts places;  ///< Where the layout and each setting, library and later mysqld was named, for messages.
};

enum class Curve : std::uint8_t { power, quadratic };
constexpr auto names_of(Curve) { return EnumNames<Curve, 2>{{"power", "quadratic"}}; }

/// A curve of a metric against the variants' table counts.
struct Fit {
  std::string metric;
  std::string held_out;  ///< The variant that checks the fit, and takes no part in it.
  Curve curve = Curve::power;
};

struct Study {
  std::string name;
  std::string title;
  std::string question;
  std::uint64_t repeats = 1;
  std::vector<Variant> variants;
  std::vector<const Metric*> metrics;  ///< Empty for each step's usual ones.
  std::vector<Gate> gates;
  std::optional<Fit> fit;
  std::string identity;            ///< Differs if the file or an override does.
  std::set<std::string> programs;  ///< The programs, libraries and files that the study file itself has the server use.
};

/// What the command line changes in a study.
struct StudyOverrides {
  double scale = 1;
  std::uint64_t repeats = 0;
  fs::path mysqld;
  ServerSettings settings;
  bool allow_writes = false;
};

/// Whether the steps with this action are the ones that a metric describes, in a study with these steps.
bool step_gives(Action action, const Metric& metric, const std::vector<StudyStep>& steps);

/// `skewed, run`, and with a repeat where the study has several, `skewed, run, repeat 2`.
std::string trial_label(const Study& study, std::size_t variant, std::size_t step,
                        std::optional<std::size_t> repeat = std::nullopt);

/// The index of the first step that gives the metric. Throws a usage error if none does.
std::size_t require_measured(const Study& study, const Metric& metric);

}  // namespace dictstorm
