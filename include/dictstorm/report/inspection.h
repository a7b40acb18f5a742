#pragma once

#include <string>
#include <vector>

#include "dictstorm/report/document.h"
#include "dictstorm/result/result.h"

// The parts of a report that a result with an inventory has.

namespace dictstorm {

/// Whether the server stalls, is near to it or is safe, and what to do. The first sentence is the headline.
/// `stalls_headline` says what was seen while watching.
std::vector<std::string> status_sentences(const Result& result, const std::string& stalls_headline);

/// The counts, the groups of schemas, the activity seen and the settings that matter.
Document inventory_sections(const Result& result);

}  // namespace dictstorm
