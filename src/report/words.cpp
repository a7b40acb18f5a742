#include "dictstorm/report/words.h"

#include <fmt/chrono.h>
#include <algorithm>
#include <cmath>
#include <ctime>

#include "dictstorm/base/units.h"
#include "dictstorm/result/gates.h"
#include "dictstorm/result/metrics.h"

namespace dictstorm {
namespace {

std::optional<std::string> words_for(const std::string& key) {
  static const Texts kWords{{"stall_max", "longest stall"},
                            {"stall_total", "time stalled"},
                            {"stall_count", "number of stalls"},
                            {"stalled_share", "share of time stalled"},
                            {"eviction_stalls", "number of eviction stalls"},
                            {"eviction_total", "time in eviction stalls"},
                            {"eviction_max", "longest eviction stall"},
                            {"eviction_share", "share of time in eviction"},
                            {"distinct_tables", "tables touched"},
                            {"error_rate", "share of errors"},
                            {"table_opens_per_query", "table opens a query"},
                            {"fsyncs_per_query", "fsyncs a query"},
                            {"first_query", "time to the first query"},
                            {"first_query_s", "time to the first query"},
                            {"shutdown_s", "time to shut down"},
                            {"bytes_per_table", "disk a table"},
                            {"cold_opens_per_second", "cold opens a second"},
                            {"connect_p99", "p99 of connecting"},
                            {"job_time", "time the job took"},
                            {"job_p99", "p99 during the job"},
                            {"job_rate_lost", "rate lost during the job"},
                            {"p999", "p99.9"},
                            {"dictionary-eviction", "table cache eviction"},
                            {"dictionary-latch", "dictionary latch"},
                            {"metadata-lock", "metadata lock"},
                            {"other-latch", "another latch"},
                            {"server-down", "server down"},
                            {"server-frozen", "server frozen"},
                            {"client-pause", "client paused"}};
  if (auto words = lookup(kWords, key)) return words;
  return std::nullopt;
}

bool is_of_a_key(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-'; }

/// Splits at the spaces outside single quotes, and keeps the quotes.
std::vector<std::string> shell_words(std::string_view line) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == ' ' && !quoted) {
      words.emplace_back();
      continue;
    }
    if (line[at] == '\\' && !quoted && at + 1 < line.size()) {
      words.back() += line[at++];
    } else if (line[at] == '\'') {
      quoted = !quoted;
    }
    words.back() += line[at];
  }
  return words;
}

void rename_output(std::string& word) {
  if (word == "-" || word.ends_with("=-") || contains(word, "/dev/")) return;
  const std::size_t end = word.find_last_not_of("'/") + 1;
  const std::size_t dot = word.find_last_of("./", end - 1);
  word.insert(dot != word.npos && word[dot] == '.' && dot > 0 && dot + 1 < end ? dot : end, "-again");
}

}  // namespace

std::string in_words(std::string_view text) {
  std::string said;
  while (!text.empty()) {
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, is_of_a_key) - text.begin());
    const std::string word(text.substr(0, std::max<std::size_t>(length, 1)));
    text.remove_prefix(word.size());
    const auto words = words_for(word);
    said += words.value_or(word);
    if (!words || !(text.starts_with('>') || text.starts_with('<'))) continue;
    const bool or_equal = text.substr(1).starts_with('=');
    said += text.front() == '>' ? (or_equal ? " of at least " : " over ") : (or_equal ? " of at most " : " under ");
    text.remove_prefix(or_equal ? 2 : 1);
  }
  return said;
}

std::string in_words(const GateOutcome& gate) {
  const std::size_t sign = std::min(gate.condition.find_first_of("<>=!"), gate.condition.size());
  const std::string_view limit =
      trim(std::string_view(gate.condition)
               .substr(std::min(gate.condition.find_first_not_of("<>=!", sign), gate.condition.size())));
  const std::string key(trim(gate.condition.substr(0, sign)));
  if (!gate.value)
    return fmt::format("the {} is unknown{}{}", in_words(key), gate.doubt.empty() ? "" : ", because ", gate.doubt);
  const Metric& metric = find_metric(key);
  return fmt::format("the {} came to {}{}, and the limit is {}{}", in_words(metric.name),
                     gate.at_least ? "at least " : "", format_metric(metric.unit, gate.value), limit,
                     doubt_about(gate));
}

std::string format_offset(double seconds) {
  const auto tenths = static_cast<std::uint64_t>(std::clamp(std::round(seconds * 10), 0.0, 1e15));
  const std::string rest = fmt::format("{:02}.{}", tenths / 10 % 60, tenths % 10);
  const std::uint64_t minutes = tenths / 600;
  return minutes < 60 ? fmt::format("{}:{}", minutes, rest)
                      : fmt::format("{}:{:02}:{}", minutes / 60, minutes % 60, rest);
}

std::optional<double> origin_of(const Result& result) {
  if (result.unix_origin_s) return result.unix_origin_s;
  std::tm time{};
  if (strptime(result.started_at.c_str(), "%Y-%m-%dT%H:%M:%S", &time) == nullptr) return std::nullopt;
  // `started_at` is before the warm-up, whose length is stored rounded.
  if (result.settings.warmup_s > 0.0) return std::nullopt;
  return static_cast<double>(timegm(&time));
}

std::string format_clock(const Result& result, double offset_s, bool with_date) {
  const auto origin = origin_of(result);
  if (!origin) return with_date ? result.started_at : std::string(kUnknown);
  const auto tenths = static_cast<std::int64_t>(std::clamp(std::round((*origin + offset_s) * 10), 0.0, 1e12));
  const std::chrono::sys_seconds second{std::chrono::seconds(tenths / 10)};
  return fmt::format("{}{:%H:%M:%S}.{} UTC", with_date ? fmt::format("{:%Y-%m-%d} ", second) : "", second, tenths % 10);
}

std::string with_other_outputs(std::string_view command_line) {
  std::vector<std::string> words = shell_words(command_line);
  std::set<std::string> given;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string flag = replace_all(words[index].substr(0, words[index].find('=')), "'", "");
    if (!is_one_of(flag, {"--out", "--html", "--junit", "--markdown", "--events", "--profile-dir", "--dir"})) continue;
    given.insert(flag);
    if (!contains(words[index], "=")) ++index;
    if (index < words.size()) rename_output(words[index]);
  }
  // The demo writes these two unasked.
  for (const auto& [flag, name] :
       {std::pair{"--out", "dictstorm-demo-again.json"}, {"--html", "dictstorm-demo-again.html"}}) {
    if (words.size() > 1 && words[1] == "demo" && !given.contains(flag)) words.insert(words.end(), {flag, name});
  }
  return fmt::to_string(fmt::join(words, " "));
}

std::string format_ms(const std::optional<Latency>& latency, double Latency::* member) {
  return format_seconds(latency ? std::optional((*latency).*member / 1000) : std::nullopt);
}

}  // namespace dictstorm
