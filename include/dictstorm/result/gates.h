#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "dictstorm/result/metrics.h"

namespace dictstorm {

/// A condition under which a command fails, such as `stall_max>1s`.
struct Gate {
  std::string text;
  const Metric* metric = nullptr;
  std::string comparison;
  double limit = 0;
  std::string limit_text;  ///< As the user wrote it.
};

/// Parses conditions separated by commas.
std::vector<Gate> parse_gates(std::string_view text);

/// Whether the condition is true of this value.
bool holds(const Gate& gate, double value);

/// A gate passes only on what is known: it fails if the metric is unknown, or is a bound that leaves the answer open.
GateOutcome check_gate(const Gate& gate, const Result& result);

/// For a value that is only a lower bound, `, but the true value may be higher, because ...`. Otherwise empty.
std::string doubt_about(const GateOutcome& outcome);

/// `stall_max>1s: stall_max was 1.52 s`
std::string describe(const GateOutcome& outcome);

}  // namespace dictstorm
