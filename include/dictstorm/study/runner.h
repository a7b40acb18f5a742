#pragma once

#include <vector>

#include "dictstorm/study/study.h"

namespace dictstorm {

/// Indexed by variant, step and repeat.
using StudyResults = std::vector<std::vector<std::vector<Result>>>;

/// A folder here for a study: the one where it was interrupted, or else a new one.
fs::path default_study_folder(const Study& study);

/// Runs the trials that `folder` does not hold yet, the variants interleaved, and returns them all.
StudyResults run_study(const Study& study, const fs::path& folder, const std::stop_token& stop);

}  // namespace dictstorm
