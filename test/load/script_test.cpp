#include "dictstorm/base/text.h"
#include "dictstorm/load/workload.h"
#include "dictstorm/schema/schema_template.h"
#include "support/support.h"

namespace dictstorm {

namespace {

Operation request_of(const std::string& text, std::uint64_t number = 0) {
  const Shape shape{.name = "d", .schemas = 1, .tables = 1, .rows = 1, .blueprint = repeated_table("", "", {})};
  Operation operation;
  Workload(shape, {.scripts = {{"page.sql", text}}}).build(0, number, operation);
  return operation;
}

std::string script_refusal(const std::string& text) {
  return error_of([&] { parse_script({"page.sql", "SELECT 1;\n" + text}, {}); });
}

}  // namespace

TEST(Script, KeepsHintsAndQuotesAndDropsComments) {
  const Operation request =
      request_of("-- a; page\nSELECT /*+ NO_ICP(t) */ ';{x}' /* no */ FROM {table};\nDO '{schema}'");
  ASSERT_EQ(request.statements(), 2U);
  EXPECT_EQ(request.statement(0), "SELECT /*+ NO_ICP(t) */ ';{x}' FROM d_1.t1");
  EXPECT_EQ(request.statement(1), "DO 'd_1'");
}

TEST(Script, ANumberCoversItsRangeAndNoMore) {
  std::set<std::string> seen;
  for (std::uint64_t number = 0; number < 200; ++number) seen.emplace(request_of("DO {int:-1:2}", number).statement(0));
  EXPECT_THAT(seen, ElementsAre("DO -1", "DO 0", "DO 1", "DO 2"));
}

TEST(Script, OnlyWholeLiteralsBecomeParameters) {
  const Operation request = request_of("SELECT {id}, '{string:3}', {string:2}, 'a{int:5:5}', c{int:7:7}, 9");
  std::string text;
  std::vector<std::string_view> values;
  request.split_off_values(0, text, values);
  EXPECT_EQ(text, "SELECT ?, ?, ?, 'a5', c7, 9");
  EXPECT_THAT(values, ElementsAre("1", testing::MatchesRegex("'[a-z]{3}'"), testing::MatchesRegex("'[a-z]{2}'")));
}

TEST(Script, AMistakeIsToldWithItsLine) {
  for (const char* text : {"SELECT {tabel}", "SELECT {int:5:1}", "SELECT {string:0}", "USE shop", "BEGIN; DO 1",
                           "SET autocommit=0; DO 1; COMMIT; DO 2", "SELECT 'open", "\\set a 1", "SELECT ?",
                           "LOCK TABLES t READ", "COMMIT AND CHAIN"})
    EXPECT_THAT(script_refusal(text), testing::StartsWith("page.sql: line 2: ")) << text;
}

TEST(Passwords, AreCoveredInACommandAndOtherOptionsAreNot) {
  EXPECT_EQ(without_passwords("MYSQL_PWD=ab mysqldump -P3307 -p'c d' --password=e>f"),
            "MYSQL_PWD=xx mysqldump -P3307 -pxxxxx --password=x>f");
  EXPECT_EQ(without_passwords("cp -pr a b; curl ftp://me:pw@host/"), "cp -pr a b; curl ftp://me:xx@host/");
}

TEST(Script, BytesStayBytesAndAStringThatCouldBeEitherIsRefused) {
  EXPECT_EQ(request_of("DO _binary'\xff\\0''\\\\', BINARY \"\xe9\", _latin1 '\xe9'").statement(0),
            "DO _binary X'FF00275C', BINARY X'E9', _latin1 X'E9'");
  EXPECT_EQ(request_of("SELECT 1 AS caf\xe9 -- \xe9").statement(0), "SELECT 1 AS caf\u00e9");
  EXPECT_THAT(script_refusal("DO 'caf\xe9'"), AllOf(HasSubstr("line 2"), HasSubstr("_binary"), HasSubstr("UTF-8")));
}

TEST(Script, MadeUpStringsHaveALimitInAll) {
  std::string one_statement = "DO 1";
  std::string many_statements;
  for (int count = 0; count < 100; ++count) {
    one_statement += ", {string:1000000}";
    many_statements += "DO {string:1000000};";
  }
  for (const std::string& text : {one_statement, many_statements})
    EXPECT_THAT(script_refusal(text), HasSubstr("the limit for one operation is 64 MB"));
}

}  // namespace dictstorm
