#include "support/test_server.h"

namespace dictstorm {

TEST(Compare, NamesAnyVariableThatDiffersAndRecordsNoSecret) {
  const TestServer server(ServerSettings{{"report_password", "314159265"}, {"init_connect", "COMMIT"}});
  ASSERT_THAT(server.run("create --schemas 1 --tables 2"), Succeeds());
  ASSERT_THAT(server.run("run --time 0.2 --out base.json"), Succeeds());
  server.execute(
      "SET GLOBAL innodb_spin_wait_delay=77, GLOBAL transaction_isolation='READ-COMMITTED', GLOBAL "
      "optimizer_switch='mrr=off'");
  ASSERT_THAT(server.run("run --time 0.2 --out new.json"), Succeeds());

  const Finished compared = dictstorm(words("compare --base base.json ./base.json --new new.json"));
  EXPECT_THAT(compared.output, AllOf(testing::ContainsRegex("innodb_spin_wait_delay +6 +77"),
                                     testing::ContainsRegex("transaction_isolation +REPEATABLE-READ +READ-COMMITTED")));
  EXPECT_THAT(compared.output, testing::ContainsRegex("optimizer_switch +\\.+,mrr=on +\\.+,mrr=off\n"));
  EXPECT_THAT(compared.errors, HasSubstr("./base.json is named twice"));
  const Texts variables = load_result(scratch("new.json")).server.variables;
  for (const char* name : {"report_password", "init_connect", "hostname", "datadir", "server_uuid", "gtid_executed"})
    EXPECT_FALSE(variables.contains(name)) << name;
}

}  // namespace dictstorm
