#include "dictstorm/commands/delivery.h"

#include <set>

#include "dictstorm/base/log.h"
#include "dictstorm/report/html.h"
#include "dictstorm/report/junit.h"
#include "dictstorm/report/summary.h"
#include "dictstorm/result/json.h"

namespace dictstorm {

void Delivery::check_paths(const std::vector<std::string>& inputs) const {
  std::set<fs::path> taken;
  for (const fs::path& path : {out, html, junit, markdown}) {
    require_writable(path);
    if (path.empty() || is_special(path)) continue;
    if (!taken.insert(resolved(path)).second) throw usage_error("{} is named for two outputs", path.string());
    for (const std::string& input : inputs) {
      if (std::error_code absent; fs::equivalent(input, path, absent))
        throw usage_error("writing {} would destroy the input in it", input);
    }
  }
}

Option out_option(Delivery& delivery) { return path_option("out", "FILE", "Write the result as JSON", delivery.out); }

Options report_options(Delivery& delivery) {
  return {path_option("html", "FILE", "Write a report that works offline", delivery.html),
          path_option("junit", "FILE", "Write the gates as JUnit XML", delivery.junit),
          path_option("markdown", "FILE", "Write the summary as Markdown", delivery.markdown),
          repeating({"fail-if", "CONDITION", "Exit 1 if a condition such as 'stall_max>1s' holds, or is unknown",
                     [&delivery](std::string_view text) {
                       for (Gate& gate : parse_gates(text)) delivery.gates.push_back(std::move(gate));
                     }})};
}

void apply_gates(const std::vector<Gate>& gates, Result& result) {
  for (const Gate& gate : gates) result.gates.push_back(check_gate(gate, result));
}

bool log_failed_gates(const Result& result, std::string_view label) {
  bool failed = false;
  for (const GateOutcome& gate : result.gates) {
    if (gate.failed) log_info("gate failed: {}{}", label, describe(gate));
    failed = failed || gate.failed;
  }
  return failed;
}

ExitCode deliver(Measured measured, const Delivery& delivery) {
  Result& result = measured.result;
  apply_gates(delivery.gates, result);
  // One file that cannot be written must not cost the others, or the summary.
  const auto write = [&](const fs::path& path, const auto& render) {
    try {
      if (!path.empty()) write_file(path, render());
    } catch (const Error& error) {
      if (measured.failure) log_line(measured.failure->what());
      measured.failure = error;
    }
  };
  write(delivery.out, [&] { return result_to_json(result); });
  write(delivery.html, [&] { return html_report({{"", &result}}); });
  write(delivery.junit, [&] { return to_junit({{result.command, &result}}); });
  write(delivery.markdown, [&] { return to_markdown(summary(result)); });
  print_output(to_text(summary(result)));
  const bool gate_failed = log_failed_gates(result);
  if (measured.failure) throw Error(*measured.failure);
  return gate_failed ? ExitCode::gate_failed : ExitCode::done;
}

}  // namespace dictstorm
