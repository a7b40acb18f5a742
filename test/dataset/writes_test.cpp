#include "support/test_server.h"

// Made-up writes on tables with constraints. The server's errors and its rows are the witnesses.

namespace dictstorm {

namespace {

class Writes : public testing::Test {
 protected:
  void TearDown() override { server_->run("drop --dataset w --yes"); }

  void create(const fs::path& file, int rows, const std::string& more = "") {
    ASSERT_THAT(
        server_->run(fmt::format("create --dataset w --schemas 1 --rows {}{}", rows, more), {"--template", file}),
        Succeeds());
  }

  Result write(const std::string& more = "") {
    Result result = server_->measure("run --dataset w --mix write --time 0.7" + more);
    EXPECT_EQ(result.totals.errors, 0U) << result.load.errors.at(0).message;
    EXPECT_GT(result.load.kinds.at("write").rows_changed, 0U);
    return result;
  }

  std::uint64_t count(const std::string& rest) const { return server_->number("SELECT COUNT(*) FROM w_1." + rest); }

  void check_constrained_tables(const std::string& layout) {
    create(scratch_file("constrained.sql", R"(
        CREATE TABLE by_day (id INT NOT NULL, day DATE NOT NULL, PRIMARY KEY (id, day))
          PARTITION BY RANGE (YEAR(day)) (PARTITION p0 VALUES LESS THAN (2001), PARTITION p1 VALUES LESS THAN (2002));
        CREATE TABLE by_id (id INT AUTO_INCREMENT PRIMARY KEY, n INT) PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN (5000));
        CREATE TABLE by_list (n INT, region CHAR(2) NOT NULL) PARTITION BY LIST COLUMNS (region) (PARTITION p VALUES IN ('eu', 'us'));
        CREATE TABLE person (id INT PRIMARY KEY, age INT CHECK (age BETWEEN 18 AND 99), mail VARCHAR(80) UNIQUE CHECK (mail LIKE '%@%'),
          state VARCHAR(9) CHECK (state IN ('new', 'old')), rate DECIMAL(3, 2) CHECK (rate > 0 AND rate < 1), kind ENUM('a', 'b') CHECK (kind <> 'a'));
        CREATE TABLE stay (id INT AUTO_INCREMENT PRIMARY KEY, since DATE, until DATE, low INT, high INT, CHECK (since < until), CHECK (low < high));
        CREATE TABLE land (code VARCHAR(8) PRIMARY KEY);
        CREATE TABLE visit (person INT, land VARCHAR(8), PRIMARY KEY (person, land),
          FOREIGN KEY (person) REFERENCES person (id), FOREIGN KEY (land) REFERENCES land (code));
        CREATE TABLE hopeless (id INT PRIMARY KEY, n INT CHECK (n * 3 = 1002)))"),
           50, layout);
    for (const char* table : {"by_day", "by_id", "by_list", "person", "stay", "land", "visit"})
      EXPECT_EQ(count(table), 50U) << table;
    const Result result = write(" --connections 1");
    EXPECT_THAT(result.dataset.value().unwritten, ElementsAre(testing::Key("hopeless")));
    EXPECT_EQ(count("visit WHERE land NOT IN (SELECT code FROM w_1.land)"), 0U);
    write(" --connections 1 --prepared");
  }

  std::optional<TestServer> mariadb_;
  const TestServer* server_ = &server();
};

}  // namespace

TEST_F(Writes, DeleteOnlyWhatTheRunInserted) {
  create(fault_sample("seed-rows.sql"), 1000);
  server_->execute("INSERT INTO w_1.ticket VALUES ('zzz', 'by hand')");
  const std::uint64_t deleted = server_->status("Innodb_rows_deleted");
  write();
  EXPECT_GT(server_->status("Innodb_rows_deleted"), deleted);
  EXPECT_EQ(count("ticket WHERE code = 'zzz' OR LENGTH(code) <= 4"), 1001U);
  const std::uint64_t left = count("ticket");
  EXPECT_EQ(server_->measure("run --dataset w --mix delete --time 0.2").load.kinds.at("delete").rows_changed, 0U);
  EXPECT_EQ(count("ticket"), left);
}

TEST_F(Writes, FillJsonAsMariaDbDumpsIt) {
  create(fault_sample("json-check.sql"), 100);
  EXPECT_EQ(count("gadget"), 100U);
  write();
}

TEST_F(Writes, KeepANarrowUniqueKeyRunAfterRun) {
  create(fault_sample("write-errors.sql"), 100);
  write();
  write();
  EXPECT_EQ(count("booth WHERE id <= 100"), 100U);
}

TEST_F(Writes, GiveChildrenParentsThatExist) {
  create(fault_sample("fk-off.sql"), 100);
  write();
  EXPECT_GT(count("bee"), 100U);
  EXPECT_EQ(count("bee WHERE hive NOT IN (SELECT id FROM w_1.hive)"), 0U);
}

TEST_F(Writes, PassChecksAndFitPartitionsOrLeaveTheTableOut) { check_constrained_tables(""); }

TEST_F(Writes, DoSoOnMariaDbToo) {
  const auto mariadbd = find_program("mariadbd", {"/usr/sbin"});
  NEEDS(mariadbd, "MariaDB's server");
  server_ = &mariadb_.emplace(SandboxSpec{.profile = Profile::bulk, .mysqld = mariadbd.value()});
  check_constrained_tables(" --layout file-per-table");
}

TEST(Rows, AParentHasSeveralChildren) {
  ASSERT_THAT(
      server().run("create --dataset halls --schemas 1 --rows 100", {"--template", fault_sample("two-column-key.sql")}),
      Succeeds());
  EXPECT_EQ(server().value(
                "SELECT CONCAT(COUNT(*), ' ', COUNT(DISTINCT hall)) FROM halls_1.seat JOIN halls_1.hall ON id = hall"),
            "100 25");
  EXPECT_THAT(server().run("run --dataset halls --time 0.5 --mix read,write --fail-if errors>0"), Succeeds());
}

}  // namespace dictstorm
