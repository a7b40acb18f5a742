#include "dictstorm/probe/status_parser.h"
#include "dictstorm/report/describe.h"
#include "support/support.h"

namespace dictstorm {

namespace {

std::string control() { return try_read(fault_sample("status-control.txt")).value(); }

/// What `explain --json` says, without the lines at which things were found.
std::string reading_of(const std::string& text) {
  std::vector<SavedSnapshot> snapshots = read_snapshots(scratch_file("pasted.txt", text));
  for (SavedSnapshot& snapshot : snapshots) snapshot.line = 0;
  return snapshots_to_json(snapshots);
}

std::string wrapped(std::string_view text, std::size_t width, bool at_spaces) {
  std::string out;
  for (std::string_view line : split(text, '\n')) {
    while (line.size() > width) {
      const std::size_t space = at_spaces ? line.rfind(' ', width) : line.npos;
      const std::size_t end = space == line.npos ? width : space + 1;
      out.append(line.substr(0, end)).push_back('\n');
      line.remove_prefix(end);
    }
    out.append(line).push_back('\n');
  }
  return out;
}

}  // namespace

TEST(PastedStatus, GivesTheCleanTextsAnswer) {
  ASSERT_THAT(reading_of(control()), AllOf(HasSubstr(R"("dict_sys_waiters": 2)"), HasSubstr(R"("eviction": true)")));
  for (const char* name : {"status-dash.txt", "status-markup.txt", "status-oneline.txt"})
    EXPECT_EQ(reading_of(try_read(fault_sample(name)).value()), reading_of(control())) << name;
  for (const std::string& clean :
       {control(), own_sample("mysql-8.4.2-eviction-stall.txt"), own_sample("mysql-8.0.19-passing-waits.txt")}) {
    for (const auto& [from, to] : {std::pair{"--T", "\u2014T"},
                                   {"--T", "-T"},
                                   {"--T", "&#8211;T"},
                                   {" ", "&nbsp;"},
                                   {" ", "\u00a0"},
                                   {"\n", "<br>"},
                                   {"\n", "</p><p>"},
                                   {"\n", "\n> "},
                                   {"\n", "\n\n"},
                                   {"\n", " "},
                                   {"DICT_SYS", "**DICT\\_SYS**"}})
      EXPECT_EQ(reading_of(replace_all(clean, from, to)), reading_of(clean)) << from << " as " << to;
  }
}

TEST(PastedStatus, WrappedAtAnyWidthGivesThatAnswerOrIsRefused) {
  const auto verdict_of = [](const std::string& text) {
    const SavedSnapshot first = read_snapshots(scratch_file("pasted.txt", text)).at(0);
    return std::tuple(first.waits, first.dict_sys_waiters, first.eviction, first.holder, first.longest_wait_s);
  };
  for (const std::string& clean :
       {control(), own_sample("mysql-8.4.2-eviction-stall.txt"), own_sample("mysql-8.0.19-eviction-stall.txt")}) {
    for (const std::string& text : {clean, replace_all(clean, "\n", " ")}) {
      for (std::size_t width = 30; width < 130; ++width) {
        for (const bool at_spaces : {true, false}) {
          const std::string refusal = error_of([&] {
            EXPECT_EQ(verdict_of(wrapped(text, width, at_spaces)), verdict_of(clean)) << width << " " << at_spaces;
          });
          EXPECT_THAT(refusal, testing::AnyOf("", HasSubstr("cannot be read with confidence")));
        }
      }
    }
  }
}

TEST(ErrorLog, ALongWaitAfterACutStatusIsASnapshotOfItsOwn) {
  const auto snapshots = read_snapshots(fault_sample("log-hung.txt"));
  ASSERT_EQ(snapshots.size(), 2U);
  EXPECT_EQ(snapshots[1].dict_sys_waiters, 1U);
  EXPECT_EQ(snapshots[1].longest_wait_s, 241);
  EXPECT_THAT(to_text(describe(snapshots)), AllOf(HasSubstr("The server hung"), Not(HasSubstr("No snapshot shows"))));
}

TEST(ErrorLog, BecomesTimedRoundsInWhichAThreadCountsOnce) {
  const std::string log = try_read(fault_sample("log-rounds.txt")).value();
  for (const std::string& text : {log, replace_all(log, "Starts InnoDB Monitor", "")}) {
    Words rounds;
    for (const SavedSnapshot& round : parse_saved_status(text))
      rounds.push_back(fmt::format("{} {} {}", round.time.value(), round.waits.value(), round.holder.value()));
    EXPECT_THAT(rounds, ElementsAre("2025-03-04 10:00:00 1 139900000000009", "2025-03-04 10:00:31 1 139900000000009",
                                    "2025-03-04 10:01:02 1 139900000000009"));
  }
  EXPECT_THAT(
      plain(describe(parse_saved_status(log + control())).back().paragraphs),
      testing::IsSupersetOf({HasSubstr("it grew from 1 long wait"), HasSubstr("That is InnoDB's main thread")}));
}

TEST(ErrorLog, MariaDbsLatchLinesAreRead) {
  for (const std::string& line :
       {try_read(fault_sample("mariadb-latch.txt")).value(),
        std::string("2025-03-04 10:03:40 0 [Warning] InnoDB: Long wait (150 seconds) for dict_sys.latch")}) {
    const SavedSnapshot wait = parse_saved_status(line).at(0);
    EXPECT_EQ(wait.dictionary_waiters(), 1U);
    EXPECT_EQ(wait.longest_wait_s, 150);
    EXPECT_EQ(wait.time, "2025-03-04 10:03:40");
  }
}

TEST(SavedStatus, SyslogsEscapesAreLineBreaksAndAMissingMainThreadLeavesTheHolderUnknown) {
  const std::string text = own_sample("faults/status-syslog.txt");
  for (const char* line_break : {"#012", "#015#012", "\\012"}) {
    const SavedSnapshot snapshot = parse_saved_status(replace_all(text, "#012", line_break)).at(0);
    EXPECT_EQ(snapshot.dict_sys_waiters, 2U);
    EXPECT_EQ(snapshot.eviction, true);
  }
  for (const char* missing :
       {"Main thread ID=139900000000009 , state=enforcing dict cache limit", "ID=139900000000009"})
    EXPECT_EQ(parse_saved_status(replace_all(text, missing, "")).at(0).eviction, std::nullopt) << missing;
}

}  // namespace dictstorm
