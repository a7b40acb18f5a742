#pragma once

#include <vector>

#include "dictstorm/experiment/study.h"
#include "dictstorm/mysql/sandbox.h"

namespace dictstorm {

/// Names what a variant starts from. Variants with the same key share one prepared sandbox.
std::string starting_point_key(const Variant& variant);

/// Makes, in a stopped sandbox, the data folder that a variant's trials copy.
void prepare_starting_point(const Sandbox& sandbox, const Variant& variant, const std::stop_token& stop);

/// Starts the sandbox and takes a variant's steps once: a result for each. Profiles go under `folder`.
std::vector<Result> run_trial(const Sandbox& sandbox, const Variant& variant, const fs::path& folder,
                              const std::stop_token& stop);

}  // namespace dictstorm
