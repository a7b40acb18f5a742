#include "support/test_server.h"

namespace dictstorm {

TEST(Drop, NeedsConfirmationAndADryRunChangesNothing) {
  ASSERT_THAT(server().run("create --dataset ask --schemas 2 --tables 3"), Succeeds());
  EXPECT_THAT(server().run("drop --dataset ask"), Exits(3, "--yes"));
  EXPECT_THAT(server().run("drop --dataset ask --dry-run --yes"), Exits(0, "ask_1 to ask_2"));
  EXPECT_EQ(server().census("ask"), "2 schemas, 6 tables, 2 tablespaces");
}

TEST(Drop, WhateverIsNotOursSurvivesAndIsNamed) {
  ASSERT_THAT(server().run("create --dataset mix --schemas 8 --tables 3"), Succeeds());
  server().execute(
      "CREATE DATABASE mix_9; CREATE TABLE mix_9.t1 (i INT); CREATE TABLE mix_1.t4 (i INT); CREATE VIEW mix_2.v AS "
      "SELECT 1;CREATE PROCEDURE mix_3.p() DO 1; CREATE EVENT mix_4.e ON SCHEDULE EVERY 1 YEAR DO DO 1;CREATE TRIGGER "
      "mix_5.g BEFORE INSERT ON mix_5.t2 FOR EACH ROW DO 1; CREATE TABLE mix_9.lodger (i INT) TABLESPACE "
      "mix_ts6;CREATE TABLE mix_9.child (i INT, FOREIGN KEY (i) REFERENCES mix_7.t3 (id))");
  const Finished first = server().run("drop --dataset mix --yes");
  for (const char* name : {"table mix_1.t4", "view mix_2.v", "procedure mix_3.p", "event mix_4.e", "trigger mix_5.g",
                           "mix_9.lodger", "mix_7.t3"})
    EXPECT_THAT(first, Exits(3, name));
  EXPECT_THAT(server().column("SELECT CONCAT(table_schema, '.', table_name) n FROM information_schema.tables WHERE "
                              "table_schema REGEXP '^mix_[0-9]' ORDER BY n"),
              ElementsAre("mix_1.t4", "mix_2.v", "mix_5.t2", "mix_7.t3", "mix_9.child", "mix_9.lodger", "mix_9.t1"));
  EXPECT_THAT(server().run("create --dataset mix --schemas 8 --tables 3"), Exits(3, "partly dropped"));

  // mix_8 has gone, so one of that name is someone else's now.
  server().execute(
      "DROP TABLE mix_1.t4, mix_9.lodger, mix_9.child; DROP VIEW mix_2.v; DROP PROCEDURE mix_3.p; DROP EVENT mix_4.e; "
      "DROP TRIGGER mix_5.g;CREATE DATABASE mix_8; CREATE TABLE mix_8.t1 (i INT)");
  EXPECT_THAT(server().run("drop --dataset mix --yes"), Succeeds());
  EXPECT_EQ(server().census("mix"), "2 schemas, 2 tables, 0 tablespaces");
}

TEST(Drop, IsRefusedToAnAccountThatCannotSeeRoutinesAndEvents) {
  ASSERT_THAT(server().run("create --dataset blind --schemas 1 --tables 1"), Succeeds());
  server().execute(
      "CREATE PROCEDURE blind_1.p() DO 1; CREATE USER blind@localhost; GRANT SELECT, UPDATE, DROP, TRIGGER ON "
      "`blind\\_%`.* TO blind@localhost");
  EXPECT_THAT(server().run("drop --dataset blind --yes -u blind"), Exits(3, "GRANT EVENT, ALTER ROUTINE"));
  EXPECT_EQ(server().number("SELECT COUNT(*) FROM information_schema.routines WHERE routine_schema = 'blind_1'"), 1U);
}

TEST(Drop, RemovesWhatAKilledChurnLeft) {
  ASSERT_THAT(server().run("create --dataset churn --schemas 2 --tables 3"), Succeeds());
  server().execute(
      "CREATE USER churner@localhost; GRANT SELECT, CREATE, INSERT ON `churn\\_%`.* TO churner@localhost; GRANT CREATE "
      "TABLESPACE ON *.* TO churner@localhost");
  // Without DROP, each churn stops where a kill would leave it.
  EXPECT_THAT(server().run("run --dataset churn --mix churn --rate 10 --time 1 -u churner"),
              Exits(3, "every operation failed"));
  EXPECT_THAT(server().run("status --dataset churn --verify"), Exits(0, "10 tables, which drop removes"));
  EXPECT_THAT(server().run("drop --dataset churn --yes"), Succeeds());
  EXPECT_EQ(server().census("churn"), "0 schemas, 0 tables, 0 tablespaces");
}

}  // namespace dictstorm
