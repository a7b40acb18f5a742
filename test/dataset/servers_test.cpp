#include "dictstorm/dataset/ddl_session.h"
#include "support/test_server.h"

// Servers as people run them.

namespace dictstorm {

TEST(Servers, EveryCommandWorksWithLowerCaseTableNames) {
  const TestServer server(ServerSettings{{"lower_case_table_names", "1"}});
  const fs::path file = scratch_file(
      "mixed.sql",
      "CREATE TABLE Parent (i INT PRIMARY KEY); CREATE TABLE Child (i INT, FOREIGN KEY (i) REFERENCES Parent (i))");
  ASSERT_THAT(server.run("create --dataset mixed --schemas 2 --rows 1", {"--template", file}), Succeeds());
  for (const char* line :
       {"create --schemas 2 --tables 40 --batch 2 --connections 2", "create --dataset copy --schemas 1 --like MIXED_1",
        "status --verify", "run --time 0.3 --mix read,metadata,churn --fail-if errors>0",
        "run --time 0.3 --existing Mixed% --fail-if errors>0", "watch --time 0.2", "drop --yes --batch 7",
        "drop --yes --dataset copy"}) {
    EXPECT_THAT(server.run(line), Succeeds()) << line;
  }
  EXPECT_EQ(server.measure("inspect --time 0.2").inspection.inventory.value().never_evicted, 4U);
  EXPECT_EQ(server.census("storm"), "0 schemas, 0 tables, 0 tablespaces");
}

TEST(Servers, AnAccountLikeRdsMasterUserIsToldTheLayoutBeforeAnythingIsMade) {
  const TestServer& server = dictstorm::server();
  server.execute(
      "CREATE USER master; GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, RELOAD, PROCESS, REFERENCES, INDEX, "
      "ALTER, EVENT, TRIGGER, ALTER ROUTINE ON *.* TO master");
  const std::string create = "create -u master --dataset rds --schemas 1 --tables 2 --layout ";
  for (const char* layout : {"general", "system"})
    EXPECT_THAT(server.run(create + layout), Exits(3, "--layout file-per-table"));
  EXPECT_THAT(server.run(create + "general --dense"), Exits(3, "in place of --dense"));
  EXPECT_THAT(server.column("SHOW DATABASES LIKE 'rds%'"), IsEmpty());
  ASSERT_THAT(server.run(create + "file-per-table"), Succeeds());
  Result result = server.measure("run -u master --dataset rds --time 0.2");
  result.stalls = {{.duration_s = 1, .cause = Cause::dictionary_eviction}};
  write_file(scratch("rds.json"), result_to_json(result));
  EXPECT_THAT(dictstorm(words("report rds.json")), Exits(0, "ask an administrator"));
  EXPECT_THAT(server.run("drop -u master --dataset rds --yes"), Succeeds());
}

TEST(Servers, AdviceFitsAReplicaPartialRevokesAndACappedTablespace) {
  const TestServer server(
      ServerSettings{{"innodb_data_file_path", "ibdata1:12M:autoextend:max:13M"}, {"partial_revokes", "ON"}});
  ASSERT_THAT(server.run("create --schemas 1 --tables 2"), Succeeds());
  server.execute(R"(CREATE USER wild; GRANT ALL ON `storm\_%`.* TO wild; GRANT SELECT ON storm_manifest.* TO wild)");
  EXPECT_THAT(server.run("drop --yes -u wild"), AllOf(Exits(3, "not wildcards"), Not(Exits(3, "storm\\_%"))));

  EXPECT_THAT(server.run("create --dataset capped --schemas 1 --tables 2000 --layout system"),
              AllOf(Exits(3, "size cap"), Not(Exits(3, "server's disk is full"))));

  server.execute("SET GLOBAL super_read_only=ON");
  for (const char* line :
       {"create --dataset replica --schemas 1 --tables 1", "drop --yes", "run --time 0.2 --mix insert"})
    EXPECT_THAT(server.run(line), AllOf(Exits(3, "the writable server"), Not(Exits(3, "the same command")))) << line;
}

TEST(Servers, AClustersPassingErrorsAreRiddenOut) {
  DdlSession session({server().sandbox().target(), {}, 1min}, "", 0s, "");
  std::vector<int> errors{3101, 3100, 1047};
  session.run([&](Connection& connection, bool) {
    if (errors.empty()) return;
    const int code = errors.back();
    errors.pop_back();
    connection.execute(fmt::format("SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = {}", code));
  });
  EXPECT_THAT(errors, IsEmpty());
}

}  // namespace dictstorm
