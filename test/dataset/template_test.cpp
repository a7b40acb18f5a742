#include "support/test_server.h"

namespace dictstorm {

namespace {

std::uint64_t count_in(const char* view, const char* column, const char* schema) {
  return server().number(
      fmt::format("SELECT COUNT(*) FROM information_schema.{} WHERE {} = '{}'", view, column, schema));
}

}  // namespace

TEST(TemplateOnAServer, AnInstallScriptBuildsEachTenantAndTouchesNothingElse) {
  server().execute(
      "CREATE DATABASE shop; CREATE TABLE shop.customer (i INT); INSERT INTO shop.customer VALUES (1); CREATE DATABASE "
      "audit; CREATE TABLE audit.log (i INT)");
  const Words file{"--template", SOURCE_FOLDER "/test/samples/install-script.sql"};
  const Finished created = server().run("create --dataset app --schemas 3 --rows 10", file);
  EXPECT_THAT(created, AllOf(Exits(0, "skipped DROP DATABASE, line 2"),
                             Exits(0, "visit cannot share a tablespace (partitioned)"),
                             Exits(0, "left order empty: it has triggers"), Exits(0, "left place empty")));
  EXPECT_EQ(server().number("SELECT COUNT(*) FROM app_3.names"), 10U);
  EXPECT_EQ(server().value("SELECT app_3.customers()"), "10");
  EXPECT_EQ(server().value("SELECT column_default FROM information_schema.columns WHERE table_schema = 'app_2' AND "
                           "column_name = 'name'"),
            "é; -- '");
  EXPECT_EQ(server().value("SELECT referenced_table_schema FROM information_schema.key_column_usage WHERE table_schema "
                           "= 'app_2' AND column_name = 'customer_id'"),
            "app_2");

  EXPECT_EQ(server().measure("run --dataset app --mix read,update,delete --time 1").totals.errors, 0U);
  EXPECT_GT(server().measure("run --dataset app --mix insert --rate 50 --time 1").load.kinds.at("insert").rows_changed,
            40U);
  EXPECT_THAT(server().run("status --dataset app --verify"), Succeeds());
  EXPECT_THAT(server().run("drop --dataset app --yes"), Succeeds());
  EXPECT_EQ(server().census("app"), "0 schemas, 0 tables, 0 tablespaces");
  EXPECT_EQ(
      server().value(
          "SELECT CONCAT((SELECT COUNT(*) FROM shop.customer), (SELECT COUNT(*) FROM audit.log), @@max_connections)"),
      "10151");
}

TEST(TemplateOnAServer, WhatTheServerRefusesIsToldWithItsLineAndLeavesNothing) {
  server().execute("CREATE DATABASE bystander");
  for (const char* second : {"CREATE TABLE b (i NO_SUCH_TYPE);",
                             "DELIMITER //\nCREATE PROCEDURE p() NO SUCH STATEMENT; DROP DATABASE bystander//"}) {
    const fs::path file =
        scratch_file("bad.sql", fmt::format("{}CREATE TABLE a (i INT);\n{}", second[0] == 'C' ? "\n" : "", second));
    EXPECT_THAT(server().run("create --dataset bad --schemas 50", {"--template", file}), Exits(2, "line 3 of bad.sql"));
    EXPECT_THAT(server().column("SHOW DATABASES LIKE 'bad%'"), IsEmpty());
    EXPECT_EQ(server().census("bad"), "0 schemas, 0 tables, 0 tablespaces");
  }
  EXPECT_THAT(server().column("SHOW DATABASES LIKE 'bystander'"), ElementsAre("bystander"));
}

TEST(TemplateOnAServer, ResumingNeverRemakesATableThatOthersDependOn) {
  const Words create = server().command("create --dataset redo --schemas 2",
                                        {"--template", scratch_file("redo.sql", "CREATE TABLE a (i INT PRIMARY KEY)")});
  ASSERT_THAT(dictstorm(create), Succeeds());
  server().execute(
      R"(UPDATE redo_manifest.dictstorm_manifest SET progress = REPLACE(progress, '"created":2', '"created":1');)"
      "CREATE TRIGGER redo_2.theirs BEFORE INSERT ON redo_2.a FOR EACH ROW DO 1");
  EXPECT_THAT(dictstorm(create), Exits(3, "trigger redo_2.theirs"));
  server().execute(
      "DROP TRIGGER redo_2.theirs; CREATE TABLE redo_1.child (i INT, FOREIGN KEY (i) REFERENCES redo_2.a (i))");
  EXPECT_THAT(dictstorm(create), Exits(3, "foreign key"));
}

TEST(TemplateOnAServer, PublicDumpsGoThroughCreateRunAndDrop) {
  NEEDS_PUBLIC_SAMPLES();
  server().execute("CREATE DATABASE sakila; CREATE TABLE sakila.actor (i INT); INSERT INTO sakila.actor VALUES (7)");
  for (const auto& [file, tables, views, triggers] : {std::tuple{"sakila-mysqldump-no-data.sql", 16U, 7U, 6U},
                                                      {"wordpress-with-plugins-mysqldump.sql", 85U, 0U, 0U}}) {
    EXPECT_EQ(
        server()
            .measure("create --dataset dump --schemas 3 --rows 5", {"--template", public_samples() / "schemas" / file})
            .totals.operations,
        3 * tables);
    EXPECT_EQ(count_in("tables", "table_schema", "dump_3"), tables + views);
    EXPECT_EQ(count_in("triggers", "trigger_schema", "dump_3"), triggers);
    const Result run = server().measure("run --dataset dump --distribution sequential --time 1");
    EXPECT_EQ(run.totals.errors, 0U);
    EXPECT_EQ(run.totals.distinct_tables, 3 * tables);
    EXPECT_THAT(server().run("drop --dataset dump --yes"), Succeeds());
    EXPECT_EQ(server().census("dump"), "0 schemas, 0 tables, 0 tablespaces");
  }
  EXPECT_EQ(count_in("tables", "table_schema", "sakila"), 1U);
  EXPECT_EQ(server().value("SELECT i FROM sakila.actor"), "7");
}

}  // namespace dictstorm
