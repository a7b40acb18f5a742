#include "support/test_server.h"

namespace dictstorm {

TEST(ServerConfig, StartsASandboxWithTheUsersSettingsAndListsWhatItLeftOut) {
  const TemporarySandbox sandbox;
  scratch_file("included.cnf",
               "[server]\r\nmax_connections = 77\r\ninit_file = /srv/db/start.sql\r\nreport_password = hunter2\r\n");
  const fs::path file = scratch_file(
      "server.cnf", "\xef\xbb\xbf" + try_read(fault_sample("server.cnf")).value() + "!include included.cnf\n");
  const Finished started = dictstorm({"sandbox", "start", sandbox.folder(), "--profile", "bulk", "--server-config",
                                      file, "--set", "table_open_cache=2500"});
  ASSERT_THAT(started, Succeeds());
  for (const char* line : {"datadir: it names a path", "user: a sandbox has its own", "bind_address: it is about ports",
                           "init_file: it runs", "innodb_buffer_pool_size: it is larger", "query_cache_size: mysqld"})
    EXPECT_THAT(started.errors, HasSubstr(std::string("left out ") + line));
  EXPECT_THAT(started.errors, Not(HasSubstr("hunter2")));
  EXPECT_EQ(Connection(sandbox.target(), {})
                .value("SELECT CONCAT_WS(' ', @@table_definition_cache, @@table_open_cache, @@lower_case_table_names, "
                       "@@max_connections)"),
            "7000 2500 1 77");
}

TEST(ServerConfig, AFileWithoutServerOptionsIsRefused) {
  EXPECT_THAT(
      dictstorm({"sandbox", "start", "unused", "--server-config", scratch_file("client.cnf", "[client]\nuser=a\n")}),
      Exits(2, "put them under [mysqld]"));
  EXPECT_FALSE(fs::exists(scratch("unused")));
}

TEST(ServerConfig, InvisibleCharactersThatWouldHideAnOptionAreRefused) {
  for (const std::string& hidden : {std::string("\xc2\xa0"), std::string("\x1b[0m"), std::string(1, '\0')}) {
    const auto file = scratch_file("hidden.cnf", "[mysqld]\n" + hidden + "table_definition_cache=7000\n");
    EXPECT_THAT(dictstorm({"sandbox", "start", "unused", "--server-config", file}), Exits(2, "no-break space"));
  }
}

}  // namespace dictstorm
