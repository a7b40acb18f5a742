#include "dictstorm/base/log.h"
#include "dictstorm/cli/command.h"
#include "dictstorm/commands/delivery.h"
#include "dictstorm/report/html.h"
#include "dictstorm/report/summary.h"
#include "dictstorm/result/findings.h"
#include "dictstorm/result/json.h"

namespace dictstorm {

Command report_command() {
  const auto delivery = std::make_shared<Delivery>();
  return {"report",
          "Show saved results, or turn them into HTML, JUnit or Markdown; two are compared",
          "report run.json --html run.html",
          "RESULT.json...",
          report_options(*delivery),
          [delivery](const Invocation& invocation) {
            require_operands(invocation, 1, 1000, "report RESULT.json... [--html FILE]");
            delivery->check_paths(invocation.operands);
            std::vector<Result> results;
            results.reserve(invocation.operands.size());
            Publication publication{.enforces_gates = !delivery->gates.empty()};
            const std::vector<std::string> names = telling_names(invocation.operands);
            for (const std::string& file : invocation.operands) {
              Result& result = results.emplace_back(load_result(file));
              if (publication.enforces_gates) result.gates.clear();
              apply_gates(delivery->gates, result);
              if (const auto failure = failure_of(result); failure && publication.enforces_gates) {
                log_info("gate failed: {}: {}", file, result.complete ? failure->what() : "the result is incomplete");
                publication.failed = true;
              }
              publication.results.push_back({names[results.size() - 1], &result});
              for (Section& section : summary(result)) publication.summary.push_back(std::move(section));
            }
            std::optional<Comparison> comparison;
            if (results.size() == 2 && results[0].totals.per_second && results[1].totals.per_second) {
              comparison = compare_results(std::span(results).first(1), std::span(results).last(1));
              publication.summary.push_back(
                  {.title = "Compared", .paragraphs = comparison_sentences(*comparison, {names[0], names[1]})});
            }
            publication.html = [&] {
              return comparison ? html_comparison(*comparison, {names[0], names[1]}, publication.results)
                                : html_report(publication.results);
            };
            return publish(publication, *delivery);
          },
          /*needs_no_clean_up=*/true};
}

}  // namespace dictstorm
