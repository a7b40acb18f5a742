#pragma once

#include "dictstorm/commands/outlook.h"
#include "experiment/runner.h"
#include "experiment/search.h"

namespace dictstorm {

/// A candidate, and its server as the model sees it.
struct Proposal {
  Candidate candidate;
  Scenario scenario;
};

/// Today's server, the user's own candidates, and then those that the model picks, the most promising first.
std::vector<Proposal> propose_candidates(const Search::Question& question, const Width& width,
                                         const std::vector<ServerSettings>& tries);

/// One that passed, with the least work, or else the one with the shortest stall. Only a candidate that was run is
/// chosen.
const Candidate& choose_best(const std::vector<Candidate>& candidates);

struct TuneSpec : TrialSpec {
  InspectedServer from;
  std::vector<ServerSettings> tries;
  std::optional<Sandbox> backup;  ///< The user's sandbox, whose tables take the place of a dataset.
};

/// Tries the candidates that fit the budget, as the variants of a study. Its folder is removed at the end.
Result tune(const TuneSpec& spec, const std::vector<Gate>& gates, const std::string& command_line,
            const std::stop_token& stop);

}  // namespace dictstorm
