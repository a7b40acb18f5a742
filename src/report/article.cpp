#include <algorithm>

#include "dictstorm/base/units.h"
#include "dictstorm/report/charts.h"
#include "dictstorm/report/flame_graph.h"
#include "dictstorm/report/inspection.h"
#include "dictstorm/report/jobs.h"
#include "dictstorm/report/outlook.h"
#include "dictstorm/report/summary.h"
#include "dictstorm/report/words.h"
#include "dictstorm/result/work.h"
#include "page_parts.h"

namespace dictstorm {
namespace {

constexpr std::size_t kStallsListed = 200;
constexpr std::size_t kStallsInDetail = 20;

constexpr std::string_view kTheStall =
    "A stall is a pause of every query. It comes again and again once a server has more tables in use than its cache "
    "holds, because the server stops to clear the cache. A tenant is one customer's schema.";

std::string evidence_html(const Stall& stall, bool in_detail) {
  std::string html;
  for (const std::string& sentence : stall.evidence) html += element("p", sentence);
  if (!in_detail) return html;
  if (const auto path = hottest_path(stall)) html += element("p", *path + ".");
  html += flame_graph(stall.stacks);
  if (stall.status_text) html += folded("SHOW ENGINE INNODB STATUS from inside it", element("pre", *stall.status_text));
  return html;
}

std::string stalls_html(const Result& result) {
  if (result.stalls.empty()) return "";
  const std::vector<const Stall*> detailed = longest_stalls(result, kStallsInDetail);
  const Stall* longest = longest_stalls(result, 1).front();
  std::string html = element("h2", "Stalls");
  if (result.stalls.size() > kStallsListed)
    html += element(
        "p", fmt::format("These are the longest {} of {}.", kStallsListed, format_count(result.stalls.size())), "hint");
  for (const Stall* stall : longest_stalls(result, kStallsListed)) {
    const std::string waiters =
        stall->dict_sys_waiters > 0U ? fmt::format(", {} waiting", format_number(stall->dict_sys_waiters)) : "";
    html += fmt::format(
        "<details class=\"stall\" data-start=\"{}\" data-length=\"{}\"{}><summary>{}{}{}{}</summary>\n<button "
        "type=\"button\" "
        "class=\"locate\">Show on the charts</button>\n{}</details>\n",
        stall->start_s, stall->duration_s, stall == longest ? " open" : "",
        element("span", format_offset(stall->start_s)),
        element("span", origin_of(result) ? format_clock(result, stall->start_s) : "", "clock"),
        element("b", length_of(*stall)), element("span", in_words(names_of(stall->cause)[stall->cause]) + waiters),
        evidence_html(*stall, std::ranges::count(detailed, stall) > 0));
  }
  return html;
}

Section checks_section(const Result& result) {
  Section section{.title = "Checks"};
  for (const GateOutcome& gate : result.gates)
    section.table.rows.push_back({gate.failed ? "FAILED" : "passed", in_words(gate)});
  return section;
}

std::string settings_html(const Result& result) {
  const auto table_of = [](const Texts& texts) {
    Section section;
    for (const auto& [name, value] : texts) section.table.rows.push_back({name, value});
    return section;
  };
  Section settings = table_of(as_texts(result.settings));
  settings.title = "Settings";
  Section probes{.table = {.header = {"probe", "state", "calls", "time a call", "detail"}}};
  for (const auto& [name, probe] : result.observed.probes) {
    probes.table.rows.push_back({name, std::string(names_of(probe.state)[probe.state]), format_count(probe.calls),
                                 probe.calls > 0 ? format_seconds(probe.seconds / as_real(probe.calls)) : "-",
                                 probe.detail});
  }
  std::string html = sections({settings});
  if (!result.server.variables.empty())
    html += folded("Server variables", to_html(table_of(result.server.variables)), "on-screen");
  if (!result.observed.probes.empty()) html += folded("Probes and their cost", to_html(probes), "on-screen");
  if (!result.command_line.empty())
    html += element("h2", "To repeat it") + copyable(with_other_outputs(result.command_line));
  return html;
}

std::string timeline_html(const Result& result) {
  if (result.intervals.empty() && result.observed.samples.empty() && result.stalls.empty()) return "";
  return timeline(
      "Over time",
      fmt::format("{}{}", result.stalls.empty() ? "" : "Stalls are shaded; choose one to see its evidence. ",
                  result.load.jobs.empty() ? "" : "The numbered bars are the jobs. "),
      chart_data(result));
}

}  // namespace

std::string article(const Result& result, std::size_t number) {
  const Work work = work_of(result);
  const bool has_verdict = result.capacity || work.has_load() || work.watched || !result.stalls.empty();
  Section totals = result.capacity || result.inspection.inventory ? Section{} : totals_section(result);
  totals.title = "Totals";
  totals.has_keys = true;
  return fmt::format("<article id=\"result-{}\">\n", number) +
         element("p", fmt::format("dictstorm {} · {}", title_of(result), format_clock(result, 0, true)), "subject") +
         (has_verdict ? banner(verdict(result), tone_of(result)) + tiles(result) : "") +
         (result.inspection.inventory || result.capacity ? element("p", kTheStall, "hint") : "") +
         growth_charts(result) + sections({checks_section(result), warnings_section(result)}) + timeline_html(result) +
         sections(job_sections(result)) + stalls_html(result) +
         sections({capacity_points_section(result), outlook_section(result), growth_section(result)}) +
         sections(inventory_sections(result)) + "<div class=\"distribution\"></div>\n" +
         sections({totals, kinds_section(result)}) + sections(statement_sections(result)) + settings_html(result) +
         "</article>\n";
}

}  // namespace dictstorm
