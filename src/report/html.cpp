#include "dictstorm/report/html.h"

#include <algorithm>

#include "dictstorm/analysis/metrics.h"
#include "dictstorm/base/embedded.h"
#include "dictstorm/base/units.h"
#include "dictstorm/report/charts.h"
#include "dictstorm/report/flame_graph.h"
#include "dictstorm/report/inspection.h"
#include "dictstorm/report/outlook.h"
#include "dictstorm/report/summary.h"
#include "dictstorm/report/verdict.h"
#include "dictstorm/result/work.h"

namespace dictstorm {

EmbeddedFiles report_assets();

namespace {

constexpr std::size_t kStallsListed = 200;
constexpr std::size_t kStallsInDetail = 20;

std::string_view asset(std::string_view name) {
  return std::ranges::find(report_assets(), name, &EmbeddedFile::name)->text;
}

std::string element(std::string_view tag, std::string_view text, std::string_view css_class = {}) {
  return fmt::format("<{0}{2}>{1}</{0}>\n", tag, escape_markup(text),
                     css_class.empty() ? "" : fmt::format(" class=\"{}\"", css_class));
}

std::string folded(std::string_view title, std::string_view html) {
  return fmt::format("<details>{}{}</details>\n", element("summary", title), html);
}

std::string sections(const Document& document) {
  std::string html;
  for (const Section& section : without_empty(document)) html += to_html(section);
  return html;
}

std::string verdict_html(const Result& result) {
  const std::vector<std::string> sentences = verdict(result);
  const bool clean = result.stalls_known && result.stalls.empty() && result.complete && result.totals.errors == 0 &&
                     result.standing.value_or(Standing::safe) == Standing::safe;
  std::string html =
      fmt::format("<header class=\"{}\">\n", std::ranges::any_of(result.stalls, &Stall::is_the_servers) ? "bad"
                                             : clean                                                    ? "good"
                                                                                                        : "unsure") +
      element("h1", sentences.front());
  for (const std::string& sentence : std::span(sentences).subspan(1)) html += element("p", sentence);
  return html + "</header>\n";
}

std::string tiles(const Result& result) {
  std::string html = "<div class=\"tiles\">\n";
  for (const auto& [label, name] : {std::pair{"a second", "rate"},
                                    {"median latency", "p50"},
                                    {"99th percentile", "p99"},
                                    {"longest stall", "stall_max"},
                                    {"of the time stalled", "stalled_share"},
                                    {"errors", "errors"}}) {
    const Metric& metric = find_metric(name);
    if (work_of(result).watched && !metric.name.starts_with("stall")) continue;
    html += "<div>" + element("b", format_figure(metric.unit, figure_of(result, metric))) + element("span", label) +
            "</div>\n";
  }
  return html + "</div>\n";
}

std::string stalls_html(const Result& result) {
  std::string html = sections({stalls_section(result, kStallsListed)});
  for (const Stall* stall : longest_stalls(result, kStallsInDetail)) {
    html += "<div class=\"stall\">\n" +
            element("h3", fmt::format("At {:.2f} s, for {}: {}", stall->start_s, format_seconds(stall->duration_s),
                                      names_of(stall->cause)[stall->cause]));
    for (const std::string& sentence : stall->evidence) html += element("p", sentence);
    if (const auto path = hottest_path(*stall)) html += element("p", *path + ".");
    html += flame_graph(stall->stacks);
    if (stall->status_text)
      html += folded("SHOW ENGINE INNODB STATUS from inside it", element("pre", *stall->status_text));
    html += "</div>\n";
  }
  return html;
}

std::string settings_html(const Result& result) {
  const auto table_of = [](const Texts& texts) {
    Section section;
    for (const auto& [name, value] : texts) section.table.rows.push_back({name, value});
    return section;
  };
  Section settings = table_of(result.settings);
  settings.title = "Settings";
  Section probes{.table = {.header = {"probe", "state", "calls", "time a call", "detail"}}};
  for (const auto& [name, probe] : result.probes) {
    probes.table.rows.push_back({name, std::string(names_of(probe.state)[probe.state]), format_count(probe.calls),
                                 format_seconds(probe.seconds / static_cast<double>(probe.calls)), probe.detail});
  }
  return sections({settings}) + folded("Server variables", to_html(table_of(result.server.variables))) +
         folded("Probes and their cost", to_html(probes)) +
         (result.command_line.empty() ? ""
                                      : element("h2", "To repeat it") + element("pre", result.command_line, "command"));
}

std::string result_html(const NamedResult& named, std::size_t number, bool alone) {
  const Result& result = *named.result;
  Section totals = totals_section(result);
  totals.title = "Totals";
  std::string html = fmt::format("<article id=\"result-{}\">\n", number) +
                     element("p",
                             fmt::format("{}{}{} · {}", alone ? "dictstorm" : named.name, alone ? " " : " · ",
                                         title_of(result), result.started_at),
                             "subject");
  const std::string outlook = growth_charts(result) + sections({capacity_points_section(result),
                                                                outlook_section(result), growth_section(result)});
  if (result.capacity)
    return html + verdict_html(result) + outlook + sections({warnings_section(result)}) + settings_html(result) +
           "</article>\n";
  if (result.intervals.empty() && result.samples.empty() && result.stalls.empty() && !result.totals.per_second)
    return html + outlook + sections({totals, gates_section(result)}) + "</article>\n";
  return html + verdict_html(result) + tiles(result) + sections({gates_section(result), warnings_section(result)}) +
         outlook + sections(inventory_sections(result)) +
         "<h2>Over time</h2>\n<p class=\"hint\">Stalls are shaded. Drag across a chart to zoom them all, and "
         "double-click to zoom out.</p>\n"
         "<div class=\"timeline\"></div>\n" +
         stalls_html(result) + "<div class=\"distribution\"></div>\n" + sections({totals, kinds_section(result)}) +
         settings_html(result) + "<script type=\"application/json\">" + chart_data(result) + "</script>\n</article>\n";
}

}  // namespace

std::string html_report(const std::vector<NamedResult>& results, const Document& preface, std::string_view title) {
  const bool alone = results.size() == 1 && preface.empty();
  std::string body = title.empty() ? "" : element("h1", title) + sections(preface);
  if (!alone) {
    body += "<nav>\n";
    for (std::size_t index = 0; index < results.size(); ++index)
      body += fmt::format("<a href=\"#result-{}\">{}</a>\n", index + 1, escape_markup(results[index].name));
    body += "</nav>\n";
  }
  for (std::size_t index = 0; index < results.size(); ++index) body += result_html(results[index], index + 1, alone);
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
{}<style>{}
{}</style>
</head>
<body>
{}<!-- The charts are drawn by uPlot, under this licence:
{}-->
<script>{}</script>
<script>{}</script>
</body>
</html>
)",
                     element("title", alone           ? "dictstorm " + title_of(*results.front().result)
                                      : title.empty() ? "dictstorm"
                                                      : std::string(title)),
                     asset("uPlot.min.css"), asset("report.css"), body, asset("LICENSE"), asset("uPlot.iife.min.js"),
                     asset("report.js"));
}

}  // namespace dictstorm
