#pragma once

#include <string>
#include <vector>

#include "dictstorm/report/document.h"
#include "dictstorm/result/result.h"

// The parts of a report that the model and a search for capacity give. Each is empty for a result without them.

namespace dictstorm {

Section outlook_section(const Result& result);
Section growth_section(const Result& result);

/// Whether a real run passed with the size that is the answer.
bool passed_a_run(const Capacity& capacity);

/// The number, how sure it is, and what limits it. The first sentence is the headline.
std::vector<std::string> capacity_sentences(const Capacity& capacity);

Section capacity_points_section(const Result& result);

/// Stall and memory against tenants, as SVG.
std::string growth_charts(const Result& result);

}  // namespace dictstorm
