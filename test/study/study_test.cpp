#include <csignal>

#include "dictstorm/study/study_file.h"
#include "support/support.h"

namespace dictstorm {

namespace {

constexpr std::string_view kStudy = R"(repeats = 2
fail_if = "errors>0"
[server]
profile = "bulk"
[dataset]
schemas = 2
tables = 5
[[step]]
do = "run"
time = 0.5
[[step]]
do = "restart"
[[step]]
do = "footprint"
[[step]]
do = "drop"
[[variant]]
name = "small cache"
settings = { table_open_cache = 1 }
[[variant]]
name = "skewed"
distribution = "pareto"
)";

std::string mistake(std::string_view from, std::string_view to) {
  return error_of([&] { parse_study({"s", "s.toml", replace_all(kStudy, from, to)}, {}); });
}

}  // namespace

TEST(StudyFile, AMistakeIsToldWithItsLine) {
  EXPECT_EQ(mistake("repeats", "Repeats"), "");
  EXPECT_THAT(mistake("tables = 5", "tables = five"), HasSubstr("s.toml: line 7"));
  EXPECT_THAT(mistake("tables = 5", "tabels = 5"), HasSubstr("line 7: 'tabels' is not one of"));
  EXPECT_THAT(mistake("0.5", "\"soon\""), HasSubstr("line 10: time: 'soon'"));
  EXPECT_THAT(mistake("\"restart\"", "\"create\""), HasSubstr("line 12: create can only be the first step"));
  EXPECT_THAT(mistake("\"pareto\"", "\"normal\""), HasSubstr("line 22"));
  EXPECT_THAT(mistake("table_open_cache", "datadir"), HasSubstr("line 19"));
  EXPECT_THAT(mistake("skewed", "small cache"), HasSubstr("line 20: there is already"));
  EXPECT_THAT(mistake("repeats", "format"), HasSubstr("format 2"));
}

TEST(StudyFile, TheBuiltInOnesAreValidAndScale) {
  EXPECT_EQ(built_in_studies().size(), 9U);
  for (const EmbeddedFile& file : built_in_studies())
    EXPECT_EQ(error_of([&] { parse_study(find_study(fs::path(file.name).stem()), {}); }), "");
  EXPECT_EQ(parse_study(find_study("durability"), {.scale = 60}).variants.at(0).dataset.shape.shape.tables, 30'000U);
}

TEST(StudyCommand, SharesItsDatasetContinuesAndReports) {
  const Words command{"study",     scratch_file("s.toml", kStudy), "--junit", "s.xml", "--markdown", "s.md",
                      "--fail-if", "table_opens_per_query>0.3"};
  Background first(command);
  first.wait_for("'skewed', repeat 1");
  first.signal(SIGINT);
  EXPECT_EQ(first.wait(), 130);

  const Finished second = dictstorm(command);
  EXPECT_THAT(second, Exits(1, "gate failed: small cache, run, repeat 2: table_opens_per_query"));
  EXPECT_THAT(second.errors, AllOf(Not(HasSubstr("'small cache', repeat 1")), Not(HasSubstr("created")),
                                   Not(HasSubstr("gate failed: skewed"))));
  const fs::path folder = scratch("dictstorm-study-s");
  EXPECT_EQ(load_result(folder / "2-skewed/repeat-2/1-run.json").settings.at("distribution"), "pareto");
  EXPECT_GT(load_result(folder / "2-skewed/repeat-2/2-restart.json").measures.at("peak_memory_bytes"), 1e7);
  EXPECT_EQ(load_result(folder / "1-small-cache/repeat-2/4-drop.json").totals.operations, 10U);
  EXPECT_THAT(try_read(folder / "report.html").value(), HasSubstr("<th>small cache</th>"));
  EXPECT_THAT(try_read(scratch("s.md")).value(), HasSubstr("| restart | first\\_query |"));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 4)
      << "two variants, the report and the state: no sandbox";
}

}  // namespace dictstorm
