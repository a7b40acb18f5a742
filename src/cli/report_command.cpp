#include "dictstorm/analysis/findings.h"
#include "dictstorm/base/log.h"
#include "dictstorm/cli/command.h"
#include "dictstorm/commands/delivery.h"
#include "dictstorm/report/html.h"
#include "dictstorm/report/junit.h"
#include "dictstorm/report/summary.h"
#include "dictstorm/result/json.h"

namespace dictstorm {

Command report_command() {
  const auto delivery = std::make_shared<Delivery>();
  return {"report",
          "Show saved results, or turn them into HTML, JUnit or Markdown",
          "report run.json --html run.html",
          "RESULT.json...",
          report_options(*delivery),
          [delivery](const Invocation& invocation) {
            require_operands(invocation, 1, 1000, "report RESULT.json... [--html FILE]");
            delivery->check_paths(invocation.operands);
            std::vector<Result> results;
            std::vector<NamedResult> named;
            results.reserve(invocation.operands.size());
            Document document;
            bool failed = false;
            for (const std::string& file : invocation.operands) {
              Result& result = results.emplace_back(load_result(file));
              if (!delivery->gates.empty()) result.gates.clear();
              apply_gates(delivery->gates, result);
              failed = (!delivery->gates.empty() && log_failed_gates(result, file + ": ")) || failed;
              if (const auto failure = failure_of(result); failure && !delivery->gates.empty()) {
                log_info("gate failed: {}: {}", file, result.complete ? failure->what() : "the result is incomplete");
                failed = true;
              }
              named.push_back({fs::path(file).filename(), &result});
              for (Section& section : summary(result)) document.push_back(std::move(section));
            }
            if (!delivery->html.empty()) write_file(delivery->html, html_report(named));
            if (!delivery->junit.empty()) write_file(delivery->junit, to_junit(named));
            if (!delivery->markdown.empty()) write_file(delivery->markdown, to_markdown(document));
            print_output(to_text(document));
            return failed ? ExitCode::gate_failed : ExitCode::done;
          },
          /*needs_no_clean_up=*/true};
}

}  // namespace dictstorm
