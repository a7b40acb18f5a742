#include <csignal>

#include "support/test_server.h"

namespace dictstorm {

TEST(Killed, ItsCommandsEndWithItAndTheNextRunEndsItsSweepAndRestoresItsSettings) {
  const TestServer server;
  const auto counters_on = [&] {
    return server.number(
        "SELECT COUNT(*) FROM information_schema.innodb_metrics WHERE name LIKE 'innodb_dict_lru%' AND status = "
        "'enabled'");
  };
  const auto sweeps = [&] {
    return server.number("SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE '/*%BENCHMARK%'");
  };
  ASSERT_THAT(server.run("create --schemas 1 --tables 1"), Succeeds());
  Background load(server.command("run --instrument --rate 5 --jobs-at 0",
                                 {"--exec", "(sleep 600 & echo $! > grandchild.pid; wait) | cat", "--sweep",
                                  "DO BENCHMARK(100000000000, MD5(1))"}));
  ASSERT_TRUE(eventually([&] { return sweeps() == 1 && try_read(scratch("grandchild.pid")) > ""; }));
  ASSERT_THAT(server.run("run --time 0.1"), Succeeds());
  EXPECT_EQ(std::pair(sweeps(), counters_on()), std::pair(1UL, 2UL)) << "what a running command does is left alone";

  load.signal(SIGKILL);
  load.wait();
  const std::string grandchild(trim(try_read(scratch("grandchild.pid")).value()));
  EXPECT_TRUE(eventually([&] { return try_read("/proc/" + grandchild + "/cmdline").value_or("").empty(); }));
  EXPECT_THAT(server.run("run --time 0.1"), AllOf(Exits(0, "ended the sweep"), Exits(0, "restoring")));
  EXPECT_EQ(std::pair(sweeps(), counters_on()), std::pair(0UL, 0UL));
}

TEST(Exec, OnlyTheEndOfAFloodOnStderrIsKept) {
  ASSERT_THAT(server().run("create --dataset flooded --schemas 1 --tables 1"), Succeeds());
  const Result result = server().measure("run --dataset flooded --rate 5 --time 4 --jobs-at 0",
                                         {"--exec", "yes | head -c 300000000 >&2; echo the end >&2; exit 1"});
  EXPECT_EQ(result.load.jobs.at(0).last_error_line, "the end");
  EXPECT_LT(result.client.peak_memory_bytes.value(), 100e6);
}

}  // namespace dictstorm
