#include <unistd.h>

#include "dictstorm/result/metrics.h"
#include "support/test_server.h"

namespace dictstorm {

namespace {

/// InnoDB's own period decides how long these take.
class EvictionTest : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    server =
        std::make_unique<TestServer>(SandboxSpec{.profile = Profile::bulk, .settings = {{"innodb_page_size", "4k"}}});
    ASSERT_THAT(server->run("create --schemas 30 --tables 1000 --connections 4",
                            {"--columns", "id INT AUTO_INCREMENT PRIMARY KEY"}),
                Succeeds());
    // A fresh start puts the first pass 47 s in, with every table cached by then.
    server->sandbox().stop();
    server->start();
    profiled = geteuid() == 0 && find_program("perf");
    const Words profile = profiled ? Words{"--profile-server"} : Words{};
    Background watch(server->command("watch --time 57 --quiet --stall-threshold 50ms --out beside.json", profile));
    stalled = server->measure(R"(run --existing storm\_% --time 55 --instrument --stall-threshold 50ms)", profile);
    ASSERT_EQ(watch.wait(), 0) << watch.output();
  }

  static void TearDownTestSuite() { server.reset(); }

  inline static std::unique_ptr<TestServer> server;
  inline static Result stalled;
  inline static bool profiled = false;
};

}  // namespace

TEST_F(EvictionTest, IsNamedAndAgreesWithTheServersOwnCounter) {
  const auto stall = std::ranges::find(stalled.stalls, Cause::dictionary_eviction, &Stall::cause);
  ASSERT_NE(stall, stalled.stalls.end());
  EXPECT_GT(stall->dict_sys_waiters, 0U);
  EXPECT_THAT(stall->status_text.value(), HasSubstr("enforcing dict cache limit"));
  EXPECT_NEAR(
      metric_value(stalled, "eviction_total").value() / (stalled.server.counters.at("innodb_dict_lru_usec") / 1e6), 1,
      0.1);
}

TEST_F(EvictionTest, AWatchBesideTheRunTimesTheSameStall) {
  const Result watched = load_result(scratch("beside.json"));
  const auto ours = std::ranges::find(stalled.stalls, Cause::dictionary_eviction, &Stall::cause);
  ASSERT_NE(ours, stalled.stalls.end());
  const auto theirs = std::ranges::find_if(watched.stalls, [&](const Stall& stall) {
    return std::abs(stall.monotonic_end_s - ours->monotonic_end_s) < 0.1;
  });
  ASSERT_NE(theirs, watched.stalls.end());
  EXPECT_EQ(theirs->cause, Cause::dictionary_eviction);
  EXPECT_NEAR(theirs->duration_s, ours->duration_s, 0.1);
  if (profiled) {
    EXPECT_THAT(theirs->stacks,
                testing::Contains(testing::Field(&Stack::frames, HasSubstr("dict_make_room_in_cache"))));
  }
}

TEST_F(EvictionTest, TheProfileShowsTheQuadraticScan) {
  NEEDS(profiled, "perf, as root");
  const auto stall = std::ranges::find(stalled.stalls, Cause::dictionary_eviction, &Stall::cause);
  ASSERT_NE(stall, stalled.stalls.end());
  EXPECT_THAT(stall->stacks,
              testing::Contains(testing::Field(
                  &Stack::frames, testing::ContainsRegex("dict_make_room_in_cache.*LatchCounter::single_deregister"))));
  EXPECT_THAT(try_read(scratch("measured.profile") / fmt::format("stall-{}.folded", stall - stalled.stalls.begin() + 1))
                  .value(),
              HasSubstr("single_deregister"));
}

TEST_F(EvictionTest, ThePrintedCureRemovesIt) {
  write_file(scratch("stalled.json"), result_to_json(stalled));
  const Finished report = dictstorm(words("report stalled.json --fail-if eviction_stalls>0"));
  EXPECT_EQ(report.exit_code, 1);
  server->execute(split(text_after(report.output, "Cure: ").value(), ';').front());
  // An idle server makes a pass every second, so this need not wait 47 s for a busy one's.
  server->execute("SET GLOBAL innodb_monitor_enable = 'innodb_dict_lru_count'");
  const auto evicted = [] {
    return server->number("SELECT count FROM information_schema.innodb_metrics WHERE name = 'innodb_dict_lru_count'");
  };
  const std::uint64_t before = evicted();
  const Result cured = server->measure(
      R"(run --existing storm\_% --time 10 --distribution sequential --stall-threshold 50ms --fail-if eviction_stalls>0)");
  EXPECT_GT(cured.totals.distinct_tables, 12'000U);
  const auto evicted_when_idle = [&] {
    std::this_thread::sleep_for(2500ms);
    return evicted() - before;
  };
  EXPECT_GT(stalled.server.counters.at("innodb_dict_lru_count"), 3000);
  EXPECT_EQ(evicted_when_idle(), 0U) << "by the server's own count of evicted tables";
  server->execute("SET GLOBAL table_definition_cache=2000");
  EXPECT_TRUE(eventually([&] { return evicted_when_idle() > 3000; })) << "without the cure, such a pass does evict";
}

}  // namespace dictstorm
