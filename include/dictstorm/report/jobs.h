#pragma once

#include <string>

#include "dictstorm/report/document.h"
#include "dictstorm/result/result.h"

// The parts of a report about the jobs that ran beside the load.

namespace dictstorm {

/// For each job, how it ended and what it cost the load. The costliest comes first.
std::vector<std::string> job_sentences(const Result& result);

/// The jobs, the load before, during and after them, and where a sweep failed.
Document job_sections(const Result& result);

}  // namespace dictstorm
