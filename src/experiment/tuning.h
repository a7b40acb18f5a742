#pragma once

#include "dictstorm/commands/outlook.h"
#include "experiment/trial_spec.h"

namespace dictstorm {

struct TuneSpec : TrialSpec {
  InspectedServer from;
  std::vector<ServerSettings> tries;
  std::optional<Sandbox> backup;  ///< The user's sandbox, whose tables take the place of a dataset.
};

/// Tries the candidates that fit the budget, as the variants of a study. Its folder is removed at the end.
Result tune(const TuneSpec& spec, const std::vector<Gate>& gates, const std::string& command_line,
            const std::stop_token& stop);

}  // namespace dictstorm
