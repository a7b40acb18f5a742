#include "dictstorm/analysis/gates.h"

#include "dictstorm/base/units.h"

namespace dictstorm {

namespace {

constexpr std::string_view kComparing = "<>=!";

double parse_limit(std::string_view text, Unit unit) {
  if (unit == Unit::seconds) return to_seconds(parse_duration(text));
  if (unit == Unit::share && text.ends_with('%')) return parse_number(text.substr(0, text.size() - 1)) / 100;
  if (unit == Unit::share && parse_number(text) > 1)
    throw usage_error("a share is at most 1; for a percentage write {}%", text);
  if (unit == Unit::bytes && (text.ends_with('B') || text.ends_with('b'))) text.remove_suffix(1);
  return parse_number(text);
}

Gate parse_gate(std::string_view text) {
  const std::size_t from = text.find_first_of(kComparing);
  const std::size_t to = text.find_first_not_of(kComparing, from);
  if (to == text.npos || !is_one_of(text.substr(from, to - from), {">", ">=", "<", "<=", "=", "==", "!="})) {
    throw usage_error("'{}' is not a condition such as 'stall_max>1s' (quote it, or the shell takes the >)", text);
  }
  const Metric& metric = find_metric(trim(text.substr(0, from)));
  return {std::string(text), &metric, std::string(text.substr(from, to - from)),
          parse_limit(trim(text.substr(to)), metric.unit)};
}

}  // namespace

std::vector<Gate> parse_gates(std::string_view text) {
  std::vector<Gate> gates;
  for (const std::string_view part : split(text, ',')) gates.push_back(parse_gate(trim(part)));
  return gates;
}

GateOutcome check_gate(const Gate& gate, const Result& result) {
  GateOutcome outcome{.condition = gate.text, .value = gate.metric->value(result), .failed = true};
  if (!outcome.value) return outcome;
  const double value = *outcome.value;
  const char relation = value < gate.limit ? '<' : value > gate.limit ? '>' : '=';
  outcome.failed = gate.comparison == "!=" ? relation != '=' : gate.comparison.find(relation) != std::string::npos;
  return outcome;
}

std::string describe(const GateOutcome& outcome) {
  const std::string_view name =
      trim(std::string_view(outcome.condition).substr(0, outcome.condition.find_first_of(kComparing)));
  if (!outcome.value)
    return fmt::format("{}: {} is unknown, so the condition could not be evaluated", outcome.condition, name);
  return fmt::format("{}: {} was {}", outcome.condition, name, format_metric(find_metric(name).unit, outcome.value));
}

}  // namespace dictstorm
