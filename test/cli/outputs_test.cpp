#include "support/test_server.h"

namespace dictstorm {

TEST(Outputs, NoneReplacesAnInputOfAnyKindByAnyPathOrLink) {
  const TestServer& server = dictstorm::server();
  const fs::path sql = scratch_file("input.sql", "CREATE TABLE a (i INT)");
  const fs::path included = scratch_file("included.cnf", "[client]\nuser=root\n");
  const fs::path options = scratch_file("input.cnf", "!include " + included.string() + "\n");
  fs::create_symlink(sql, scratch("soft"));
  fs::create_hard_link(sql, scratch("hard"));
  for (const char* line : {"create --schemas 1 --template input.sql --markdown ./input.sql",
                           "create --schemas 1 --template soft --out hard",
                           "plan --schemas 1 --template hard --out soft", "run --script input.sql --html hard"})
    EXPECT_THAT(server.run(line), Exits(2, "would destroy the input")) << line;
  for (const char* line : {"status --out included.cnf", "watch --time 0.1 --events input.cnf"}) {
    EXPECT_THAT(dictstorm(words(line) + Words{"--defaults-file", options, "-S", server.sandbox().target().socket}),
                Exits(2, "would destroy the input"))
        << line;
  }
  EXPECT_EQ(try_read(sql), "CREATE TABLE a (i INT)");
}

TEST(Outputs, KeepTheirModeAndAFinishedCreateKeepsItsMeasurements) {
  const TestServer& server = dictstorm::server();
  const fs::path out = scratch_file("private.json", "old");
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(out, kPrivate);
  for (int time = 0; time < 2; ++time) {
    ASSERT_THAT(server.run("create --dataset twice --schemas 1 --tables 3 --out private.json"), Succeeds());
    EXPECT_EQ(load_result(out).totals.operations, 3U);
    EXPECT_EQ(fs::status(out).permissions(), kPrivate);
  }
}

TEST(Inputs, AnEndlessPipeIsRefusedInLittleMemory) {
  const Finished refused = run_program({.arguments = {"/bin/sh", "-c", R"(yes | (ulimit -d 300000; "$0" explain -))",
                                                      dictstorm_launch({}).arguments[0]}});
  EXPECT_THAT(refused, Exits(2, "larger than the limit"));
}

}  // namespace dictstorm
