#include "dictstorm/report/summary.h"

#include <algorithm>

#include "dictstorm/base/units.h"
#include "dictstorm/report/inspection.h"
#include "dictstorm/report/jobs.h"
#include "dictstorm/report/outlook.h"
#include "dictstorm/report/verdict.h"
#include "dictstorm/report/words.h"
#include "dictstorm/result/gates.h"
#include "dictstorm/result/work.h"

namespace dictstorm {
namespace {

constexpr std::size_t kStallsInSummary = 20;

std::string latency_text(const std::optional<Latency>& latency) {
  if (!latency) return std::string(kUnknown);
  return fmt::format("p50 {}, p99 {}, p99.9 {}, max {}", format_ms(latency, &Latency::p50),
                     format_ms(latency, &Latency::p99), format_ms(latency, &Latency::p999),
                     format_ms(latency, &Latency::max));
}

/// Marks the figures that unanswered operations leave as lower bounds.
std::string latency_text(const Result& result) {
  if (!result.totals.latency_ms) return std::string(kUnknown);
  const auto text = [&](const char* name) { return format_figure(result, name); };
  return fmt::format("p50 {}, p99 {}, p99.9 {}, max {}", text("p50"), text("p99"), text("p999"), text("max"));
}

std::string format_measure(std::string_view name, double value) {
  if (name.ends_with("_s")) return format_seconds(value);
  return contains(name, "bytes") ? format_bytes(value) : format_number(value);
}

void add_client_rows(const Result& result, Table& table) {
  const Client& client = result.client;
  if (client.cpu_s && result.totals.operations > 0) {
    table.rows.push_back(
        {"client", fmt::format("{} of CPU an operation, {} of memory{}",
                               format_seconds(*client.cpu_s / static_cast<double>(result.totals.operations)),
                               format_bytes(client.peak_memory_bytes),
                               client.blocked_s > 0.0 ? ", blocked for " + format_seconds(client.blocked_s) : "")});
  }
  if (client.core_wait_s) {
    table.rows.push_back({"event loops", fmt::format("woke {}, and waited {} in all for a core",
                                                     count_of(client.core_turns.value_or(0), "time"),
                                                     format_seconds(client.core_wait_s))});
  }
  if (client.hosts > 1) {
    table.rows.push_back({"hosts", fmt::format("{}, their clocks aligned to within {}", client.hosts,
                                               format_seconds(client.clock_uncertainty_s))});
  }
}

Section evidence_section(const Result& result) {
  Section section{.title = "Evidence"};
  const std::vector<const Stall*> longest = longest_stalls(result, 1);
  for (const Stall* stall : longest_stalls(result, 3)) {
    std::vector<std::string> sentences = stall->evidence;
    if (const auto path = hottest_path(*stall); path && stall == longest.front()) sentences.push_back(*path + ".");
    section.paragraphs.push_back(fmt::format("At {:.2f} s: {}", stall->start_s, fmt::join(sentences, " ")));
  }
  return section;
}

}  // namespace

std::string title_of(const Result& result) {
  const std::string version = result.server.version.value_or("of unknown version");
  const std::string_view product = dialect_of(result).product();
  const std::string server =
      fmt::format("{} {}", product, contains(version, product) ? version.substr(0, version.find('-')) : version);
  if (!result.dataset) return fmt::format("{}: {}", result.command, server);
  const DatasetSummary& dataset = *result.dataset;
  return fmt::format("{}: '{}', {} in {}{}, {}", result.command, dataset.name, count_of(dataset.tables, "table"),
                     count_of(dataset.schemas, "schema"), dataset.layout.empty() ? "" : ", layout " + dataset.layout,
                     server);
}

Section totals_section(const Result& result) {
  const Totals& totals = result.totals;
  Section section{.title = title_of(result)};
  auto& rows = section.table.rows;
  const Work work = work_of(result);
  if (totals.per_second) {
    rows.push_back({std::string(work.has_load() ? work.counted : "operations"),
                    fmt::format("{} in {}, {} a second", format_count(totals.operations),
                                format_seconds(totals.seconds), format_number(totals.per_second))});
    rows.push_back({"errors", format_count(totals.errors)});
    rows.push_back({work.replayed ? "latency" : "each statement", latency_text(result)});
  } else if (work.watched) {
    rows.push_back({"watched", fmt::format("{}, {}", format_seconds(totals.seconds),
                                           count_of(lookup(result.observed.probes, "status")
                                                        .value_or(ProbeReport{.calls = result.observed.samples.size()})
                                                        .calls,
                                                    "sample"))});
  }
  if (totals.service_ms) rows.push_back({"without the queue", latency_text(totals.service_ms)});
  if (totals.connects)
    rows.push_back(
        {"connecting", fmt::format("{} times: {}", format_count(*totals.connects), latency_text(totals.connect_ms))});
  if (totals.prepares) rows.push_back({"statements prepared", format_count(*totals.prepares)});
  if (totals.distinct_tables) {
    rows.push_back({"tables touched", fmt::format("{}{}; table opens a query: {}",
                                                  totals.distinct_tables_estimated ? "an estimated " : "",
                                                  format_count(*totals.distinct_tables),
                                                  format_number(metric_value(result, "table_opens_per_query")))});
  }
  for (const auto& [name, value] : result.measures)
    rows.push_back({name == "peak_memory_bytes" ? "mysqld's peak memory" : name, format_measure(name, value)});
  if (work.replayed) add_client_rows(result, section.table);
  return section;
}

Section kinds_section(const Result& result) {
  Section section{.title = "By kind", .table = {.header = {"kind", "operations", "errors", "p50", "p99", "max"}}};
  if (result.load.kinds.size() < 2) return section;
  for (const auto& [name, kind] : result.load.kinds) {
    section.table.rows.push_back({name, format_count(kind.operations), format_count(kind.errors),
                                  format_ms(kind.latency_ms, &Latency::p50), format_ms(kind.latency_ms, &Latency::p99),
                                  format_ms(kind.latency_ms, &Latency::max)});
  }
  return section;
}

Document statement_sections(const Result& result) {
  constexpr std::size_t kLongestShown = 60;
  Document document;
  for (const auto& [name, kind] : result.load.kinds) {
    Section& section = document.emplace_back("Statements of " + name);
    section.table.header = {"line", "statement", "sent", "errors", "p50", "p99", "max"};
    for (const StatementTotals& statement : kind.statements) {
      section.table.rows.push_back({std::to_string(statement.line),
                                    fmt::format("{:.{}}{}", replace_all(statement.sql, "\n", " "), kLongestShown,
                                                statement.sql.size() > kLongestShown ? "..." : ""),
                                    format_count(statement.operations + statement.errors),
                                    format_count(statement.errors), format_ms(statement.latency_ms, &Latency::p50),
                                    format_ms(statement.latency_ms, &Latency::p99),
                                    format_ms(statement.latency_ms, &Latency::max)});
    }
  }
  return document;
}

std::vector<const Stall*> longest_stalls(const Result& result, std::size_t most) {
  std::vector<const Stall*> stalls;
  stalls.reserve(result.stalls.size());
  for (const Stall& stall : result.stalls) stalls.push_back(&stall);
  std::ranges::stable_sort(stalls, std::greater(), &Stall::duration_s);
  stalls.resize(std::min(stalls.size(), most));
  std::ranges::sort(stalls, {}, &Stall::start_s);
  return stalls;
}

std::string length_of(const Stall& stall) {
  return (!stall.ended ? "at least " : stall.estimated ? "about " : "") + format_seconds(stall.duration_s);
}

Section stalls_section(const Result& result, std::size_t most) {
  Section section{.title = "Stalls", .table = {.header = {"at", "length", "cause", "DICT_SYS waiters"}}};
  for (const Stall* stall : longest_stalls(result, most)) {
    section.table.rows.push_back(
        {fmt::format("{:.2f} s", stall->start_s), length_of(*stall), std::string(names_of(stall->cause)[stall->cause]),
         stall->dict_sys_waiters ? format_count(*stall->dict_sys_waiters) : std::string(kUnknown)});
  }
  if (result.stalls.size() > most)
    section.paragraphs.push_back(
        fmt::format("These are the longest {} of {}.", most, format_count(result.stalls.size())));
  return section;
}

Section warnings_section(const Result& result) {
  Section section{.title = "Warnings"};
  for (const Warning& warning : result.warnings) section.paragraphs.push_back(warning.message);
  return section;
}

Section gates_section(const Result& result) {
  Section section{.title = "Gates"};
  for (const GateOutcome& gate : result.gates)
    section.table.rows.push_back({gate.failed ? "FAILED" : "passed", describe(gate)});
  return section;
}

Document without_empty(Document document) {
  std::erase_if(document,
                [](const Section& section) { return section.table.rows.empty() && section.paragraphs.empty(); });
  return document;
}

Document summary(const Result& result) {
  if (result.inspection.inventory || result.capacity || result.estimates.outlook) {
    const bool has_verdict = result.inspection.inventory || result.capacity;
    Document document{
        {.title = title_of(result), .paragraphs = has_verdict ? verdict(result) : std::vector<std::string>{}},
        capacity_points_section(result),
        outlook_section(result),
        growth_section(result),
        stalls_section(result, kStallsInSummary),
        evidence_section(result)};
    std::ranges::move(inventory_sections(result), std::back_inserter(document));
    document.insert(document.end(), {warnings_section(result), gates_section(result)});
    return without_empty(std::move(document));
  }
  Document document{totals_section(result), kinds_section(result)};
  std::ranges::move(statement_sections(result), std::back_inserter(document));
  std::ranges::move(job_sections(result), std::back_inserter(document));
  const bool has_verdict =
      work_of(result).is_about_stalls() || !result.stalls.empty() || !result.complete || result.settings.replica;
  document.insert(document.end(),
                  {stalls_section(result, kStallsInSummary),
                   evidence_section(result),
                   {.title = "Verdict", .paragraphs = has_verdict ? verdict(result) : std::vector<std::string>{}},
                   warnings_section(result),
                   gates_section(result)});
  return without_empty(std::move(document));
}

}  // namespace dictstorm
