#include "dictstorm/report/html.h"

#include <algorithm>

#include "dictstorm/base/embedded.h"
#include "dictstorm/report/charts.h"
#include "dictstorm/report/summary.h"
#include "dictstorm/report/words.h"
#include "page_parts.h"

namespace dictstorm {

EmbeddedFiles report_assets();

namespace {

std::string_view asset(std::string_view name) {
  return std::ranges::find(report_assets(), name, &EmbeddedFile::name)->text;
}

std::string page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
{}<style>{}
{}</style>
</head>
<body>
{}<!-- The charts are drawn by uPlot, under this licence:
{}-->
<script>{}</script>
<script>{}
{}</script>
</body>
</html>
)",
                     element("title", title), asset("uPlot.min.css"), asset("report.css"), body, asset("LICENSE"),
                     asset("uPlot.iife.min.js"), asset("charts.js"), asset("report.js"));
}

/// For each group that has several results with a load, their charts laid over each other.
std::string overlays(const std::vector<NamedResult>& results) {
  std::vector<std::vector<NamedResult>> groups;
  for (const NamedResult& named : results) {
    if (!named.result->totals.per_second || named.result->intervals.empty()) continue;
    const auto group = std::ranges::find(groups, named.group, [](const auto& each) { return each.front().group; });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(named);
  }
  std::string html;
  for (const auto& group : groups) {
    if (group.size() > 1)
      html += timeline(groups.size() > 1 ? "Side by side: " + group.front().group : "Side by side", "",
                       overlay_data(group));
  }
  return html;
}

std::string each_folded(const std::vector<NamedResult>& results) {
  std::string html = element("h2", "Each result");
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Result& result = *results[index].result;
    const std::vector<std::string> sentences = verdict(result);
    html += folded(results[index].name + (sentences.empty() ? "" : ": " + in_words(sentences.front())),
                   article(result, index + 1), fmt::format("result {}", names_of(Tone{})[tone_of(result)]));
  }
  return html;
}

/// The failures that a reader of several results must not have to unfold.
std::vector<std::string> failed_checks(const std::vector<NamedResult>& results) {
  std::vector<std::string> sentences;
  for (const NamedResult& named : results) {
    if (std::ranges::any_of(named.result->gates, &GateOutcome::failed) || !named.result->complete)
      sentences.push_back(
          fmt::format("{}: {}", named.name,
                      named.result->complete ? verdict(*named.result).front() : "This result is incomplete."));
  }
  return sentences;
}

}  // namespace

std::string html_report(const std::vector<NamedResult>& results, const Document& preface, std::string_view title) {
  if (results.size() == 1 && preface.empty())
    return page("dictstorm " + title_of(*results.front().result), article(*results.front().result, 1));
  const std::string heading = title.empty() ? fmt::format("{} results", results.size()) : std::string(title);
  return page(heading, element("h1", heading) + banner(failed_checks(results), Tone::bad) + sections(preface) +
                           overlays(results) + each_folded(results));
}

std::string html_comparison(const Comparison& comparison, const Sides& sides, const std::vector<NamedResult>& results) {
  const std::string title = fmt::format("{} against {}", sides.next, sides.base);
  std::vector<std::string> sentences = comparison_sentences(comparison, sides);
  const std::vector<std::string> failed = failed_checks(results);
  sentences.insert(sentences.begin() + 1, failed.begin(), failed.end());
  const Tone tone = comparison.verdict == Verdict::worse ? Tone::bad
                    : comparison.verdict == Verdict::inconclusive || !comparison.workload.empty() || !failed.empty()
                        ? Tone::unsure
                        : Tone::good;
  return page("dictstorm: " + title, element("p", "dictstorm compare: " + title, "subject") + banner(sentences, tone) +
                                         sections(comparison_tables(comparison, sides)) + overlays(results) +
                                         each_folded(results));
}

}  // namespace dictstorm
