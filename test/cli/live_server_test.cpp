#include <thread>

#include "dictstorm/mysql/server_info.h"
#include "support/test_server.h"

namespace dictstorm {

namespace {

Finished without_allowing(const TestServer& server, std::string_view line, const Words& more = {}) {
  Words command = server.command(line, more);
  std::erase(command, "--allow-live");
  return dictstorm(command);
}

/// A program that opens a connection for each statement, a few times a second.
std::jthread application(const TestServer& server, const char* sql) {
  return std::jthread([&server, sql](const std::stop_token& stop) {
    while (sleep_for(300ms, stop)) server.connect().execute(sql);
  });
}

}  // namespace

TEST(LiveServer, EveryCommandThatCanStallItIsRefusedBeforeAnyChange) {
  server().execute("CREATE DATABASE busy_shop; CREATE TABLE busy_shop.empty_table (id INT)");
  ASSERT_THAT(server().run("create --dataset beside --schemas 1 --tables 2"), Succeeds());
  const std::jthread users = application(server(), "SELECT * FROM busy_shop.empty_table");
  for (const char* line : {"create --dataset beside --schemas 2 --tables 2", "run --dataset beside --time 1",
                           "run --existing busy_shop --time 1", "drop --dataset beside --yes",
                           "capacity --on-server --tables 5 --rate 10 --fail-if stall_max>1s"})
    EXPECT_THAT(without_allowing(server(), line), AllOf(Exits(3, "is live"), Exits(3, "--allow-live"))) << line;
  EXPECT_EQ(server().census("beside"), "1 schemas, 2 tables, 1 tablespaces");
  EXPECT_THAT(server().column("SHOW DATABASES LIKE 'capacity%'"), IsEmpty());
}

TEST(LiveServer, MonitoringDoesNotMakeItLiveWithOrWithoutPerformanceSchema) {
  const TestServer bulk(SandboxSpec{.profile = Profile::bulk});
  for (const TestServer* each : {static_cast<const TestServer*>(&server()), &bulk}) {
    each->execute(
        "CREATE DATABASE quiet_shop; CREATE TABLE quiet_shop.orders (id INT); INSERT INTO quiet_shop.orders VALUES "
        "(1)");
    Connection idle_shell = each->connect();
    idle_shell.execute("USE quiet_shop");
    const Background watch(each->command("watch"));
    const Background inspect(each->command("inspect"));
    const std::jthread exporter = application(
        *each, "SELECT COUNT(*) FROM information_schema.tables t, mysql.user WHERE table_schema = 'quiet_shop'");
    EXPECT_THAT(without_allowing(*each, "create --dataset quiet --schemas 1 --tables 1"), Succeeds());
  }
  const std::jthread users = application(bulk, "SELECT * FROM quiet_shop.orders");
  EXPECT_THAT(without_allowing(bulk, "drop --dataset quiet --yes"), Exits(3, "is live"));
}

TEST(LiveServer, AReplicaMustBeNamedAndIsWaitedFor) {
  const TestServer source(SandboxSpec{
      .settings = {{"port", std::to_string(free_port())}, {"innodb_flush_method", "nosync"}, {"sync_binlog", "0"}}});
  const TemporarySandbox replica;
  ASSERT_THAT(
      dictstorm({"sandbox", "start", replica.folder(), "--profile", "bulk", "--replica-of", source.sandbox().folder()}),
      Succeeds());
  const Words named{"--replica", replica.target().socket};
  EXPECT_THAT(without_allowing(source, "create --schemas 1 --tables 2"), Exits(3, "1 replica"));
  EXPECT_THAT(source.run("create --schemas 1 --tables 2 --max-lag 1s"), Exits(2, "--replica"));
  ASSERT_THAT(without_allowing(source, "create --schemas 1 --tables 2", named), Succeeds());

  for (const auto& [line, after] :
       {std::pair{"create --schemas 2 --tables 2 --max-lag 1s", "2 schemas, 4 tables, 2 tablespaces"},
        {"drop --yes --max-lag 1s", "0 schemas, 0 tables, 0 tablespaces"}}) {
    const std::string before = source.census("storm");
    std::optional<Connection> blocker(std::in_place, replica.target(), std::stop_token());
    blocker->execute("FLUSH TABLES WITH READ LOCK");
    source.execute("CREATE DATABASE behind; DROP DATABASE behind");
    ASSERT_TRUE(eventually([&] { return read_replica_lag(*blocker).seconds > 1.0; }));
    Background command(source.command(line, named));
    command.wait_for("waiting for a replica");
    EXPECT_EQ(source.census("storm"), before);
    blocker.reset();
    EXPECT_EQ(command.wait(), 0) << command.output();
    EXPECT_EQ(source.census("storm"), after);
  }
}

}  // namespace dictstorm
