#include <unistd.h>

#include "dictstorm/base/json_fields.h"
#include "dictstorm/report/charts.h"
#include "dictstorm/report/html.h"
#include "dictstorm/report/summary.h"
#include "support/support.h"

namespace dictstorm {

namespace {

constexpr std::string_view kHostile = "</script><img src=x onerror=console.error(1)>&\"";

Result day_long_result() {
  Result result{.command = "run",
                .complete = true,
                .command_line = std::string(kHostile),
                .totals = {.operations = 1'000'000, .seconds = 86400, .per_second = 1000},
                .stalls_known = true};
  result.server = {.version = std::string(kHostile), .variables = {{"x", std::string(kHostile)}}};
  result.kinds[std::string(kHostile)].histogram = {{1, 999'000}, {500, 1000}};
  for (int second = 0; second < 86400; ++second) {
    const double at = second;
    result.intervals.push_back(
        {at, 1, second == 4001 ? 0U : 1000U + second % 97, 0, Latency{1.234567, 2.345678, 3, 4 + at / 7}});
    result.samples.push_back({{.dict_sys_waiters = second % 9, .dictionary_bytes = 1'000'000 + second}, at});
    result.readings.push_back({at, 0, "counters", {{"Table_open_cache_misses", at * 811}}});
    if (second % 47 != 0) continue;
    result.stalls.push_back({.start_s = at,
                             .duration_s = 0.123,
                             .cause = Cause::dictionary_eviction,
                             .evidence = {std::string(kHostile)},
                             .status_text = std::string(kHostile) + std::string(30'000, 'x'),
                             .stacks = {{"main;" + std::string(kHostile), 5}}});
  }
  return result;
}

std::size_t occurrences(const std::string& text, std::string_view part) {
  return (text.size() - replace_all(text, part, "").size()) / part.size();
}

}  // namespace

TEST(Html, ADayStaysSmallAndLosesNoStall) {
  const Result result = day_long_result();
  EXPECT_LT(html_report({{"day", &result}}).size(), 5'000'000U);
  const Json data = Json::parse(chart_data(result));
  EXPECT_EQ(data["stalls"].size(), result.stalls.size());
  EXPECT_EQ(std::ranges::min(data["charts"][0]["lines"][0]["values"].get<std::vector<double>>()), 0);
}

TEST(Html, ChromiumDrawsItOfflineAndAServersTextStaysText) {
  const auto chromium = find_program("chromium");
  NEEDS(chromium, "chromium");
  const Result result = day_long_result();
  const fs::path page = scratch_file("day.html", html_report({{"day", &result}}));
  const Finished browser = run_program(
      {.arguments = Words{chromium.value()} +
                    words("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
                          "--disable-component-update --disable-sync --enable-logging=stderr --dump-dom") +
                    Words{geteuid() == 0 ? "--no-sandbox" : "--mute-audio",
                          "--user-data-dir=" + scratch("chromium").string(), "file://" + page.string()}});
  // The page's policy forbids every request, so an attempt at one would show here too.
  EXPECT_THAT(browser.errors, Not(HasSubstr("CONSOLE")));
  EXPECT_EQ(occurrences(browser.output, "<canvas width="), 6U);
  EXPECT_EQ(occurrences(browser.output, "onerror=console.error(1)>"), 0U);
  EXPECT_GT(occurrences(browser.output, "&lt;/script&gt;&lt;img"), 20U);
}

TEST(Reports, EachFormatEscapesItsOwnWay) {
  const Result result{.command = "run", .gates = {{"rate<1", 0.5, true}}};
  EXPECT_THAT(to_junit({{"a&b\x01", &result}}), AllOf(HasSubstr("name=\"a&amp;b?\" tests=\"2\" failures=\"2\""),
                                                      HasSubstr("<failure message=\"rate&lt;1: rate was 0.5\"/>")));
  EXPECT_EQ(to_markdown({{.table = {{"h"}, {{"a|<b>"}}}}}), "| h |\n|---|\n| a\\|\\<b\\> |\n\n");
  EXPECT_EQ(to_text({{.title = "\x1b[2J"}}), "?[2J\n");
}

}  // namespace dictstorm
