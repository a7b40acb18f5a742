#include "dictstorm/mysql/server_info.h"
#include "dictstorm/mysql/target.h"
#include "support/test_server.h"

namespace dictstorm {

namespace {

Finished over_tcp(const Words& more) {
  return dictstorm(Words{"status", "-h", "127.0.0.1", "-P", server().value("SELECT @@port")} + more);
}

}  // namespace

TEST(OptionFiles, FollowTheClientsSyntaxAndPrecedence) {
  scratch_file("cnf/d/2.cnf", "[client]\nport=2\n");
  scratch_file("cnf/d/1.cnf", "[client]\nport=1\nuser=early\n");
  scratch_file("cnf/d/ignored.txt", "[client]\nport=9\n");
  scratch_file("cnf/more.cnf", "[dictstorm_b]\nhost = db.invalid\n");
  const fs::path file = scratch_file("cnf/my.cnf", "\xef\xbb\xbf; note\r\n[mysqld]\r\nuser=mysql\r\n!includedir " +
                                                       scratch("cnf/d").string() +
                                                       "\r\n!include more.cnf\r\n[Client]\r\nPassword = \"a #b\\tc\" # "
                                                       "note\r\nloose_ssl_mode=REQUIRED\r\nprompt=x\r\n");
  const Target target = resolve_target({.defaults_file = file, .group_suffix = "_b", .given = {{"user", "late"}}});
  EXPECT_EQ(std::tuple(target.address(), target.user, target.password, target.ssl_mode),
            std::tuple("db.invalid:2", "late", "a #b\tc", SslMode::required));
}

TEST(OptionFiles, MistakesGetTheirLineAndNeverTheirText) {
  for (const auto& [text, complaint] : {std::pair{"password=secret", "bad.cnf:1"},
                                        {"[client]\nport=many", "bad.cnf:2"},
                                        {"[client]\npassword secret", "bad.cnf:2"},
                                        {"[client]\nssl-mode=verify", "bad.cnf:2"},
                                        {"[client]\nssl-mode\u00a0= REQUIRED", "plain spaces"},
                                        {"[client]\nuser =\u00a0root", "plain spaces"},
                                        {"!include bad.cnf", "loop"}}) {
    const fs::path file = scratch_file("bad.cnf", text);
    EXPECT_THAT(error_of([&] { resolve_target({.defaults_file = file}); }),
                AllOf(HasSubstr(complaint), Not(HasSubstr("secret"))));
  }
}

TEST(OptionFiles, TheClientsOwnGroupAndSpellingsAreRead) {
  const std::string login =
      "[mysql]\nuser=prompt\npassword1=secret\nconnect_timeout=1K\ntls-ciphersuites=TLS_AES_256_GCM_SHA384\n";
  const Target target = resolve_target({.defaults_file = scratch_file("group.cnf", login)});
  EXPECT_EQ(std::tuple(target.user, target.password, target.connect_timeout_s, target.paths.at("tls-ciphersuites")),
            std::tuple("prompt", "secret", 1024, "TLS_AES_256_GCM_SHA384"));
  const fs::path both = scratch_file("group.cnf", "[dictstorm]\nuser=stranger\n" + login);
  EXPECT_THAT(over_tcp({"--defaults-file", both}),
              AllOf(Exits(3, "as stranger"), Exits(3, "[mysql] in"), Not(Exits(3, "secret"))));
}

TEST(Grants, CountOnlyWhatCoversTheWholeSchema) {
  const Grants grants({"GRANT SELECT, EVENT ON *.* TO `u`@`%`", "REVOKE EVENT ON `s_2`.* FROM `u`@`%`",
                       "GRANT ALL PRIVILEGES ON `s\\_%`.* TO `u`@`%`", "GRANT DROP ON `s_2`.* TO `u`@`%`",
                       "GRANT TRIGGER ON `x`.`t` TO `u`@`%`"},
                      false);
  EXPECT_TRUE(grants.allows("TRIGGER", "s_1"));
  EXPECT_TRUE(grants.allows("SELECT", "x"));
  EXPECT_FALSE(grants.allows("EVENT", "s_2"));
  EXPECT_FALSE(grants.allows("TRIGGER", "x"));
}

TEST(Connecting, CachingSha2NeedsTlsOrTheKeyAndTlsIsVerified) {
  server().execute("CREATE USER sha@'%' IDENTIFIED BY 'p w#1'; CREATE USER tls@'%' REQUIRE SSL");
  const fs::path data = server().sandbox().folder() / "data";
  const Words login{"--no-defaults", "-usha", "-pp w#1"};
  EXPECT_THAT(over_tcp(login + words("--ssl-mode=DISABLED")), Exits(3, "--get-server-public-key"));
  EXPECT_THAT(over_tcp(login + words("--ssl-mode=DISABLED --get-server-public-key")), Succeeds());
  EXPECT_THAT(over_tcp(login + Words{"--ssl-mode=VERIFY_CA", "--ssl-ca", data / "ca.pem"}), Succeeds());
  EXPECT_THAT(over_tcp(login + Words{"--ssl-ca", data / "client-cert.pem"}), Exits(3, "2026"));
  EXPECT_THAT(over_tcp(words("--no-defaults -usha -pwrong")), Exits(3, "Access denied"));

  const auto with_file = [&](const std::string& options) {
    return over_tcp({"--defaults-file", scratch_file("tls.cnf", "[client]\nuser=tls\n" + options)});
  };
  EXPECT_THAT(with_file(""), Succeeds());
  EXPECT_THAT(with_file("ssl-mode=DISABLED"), Exits(3, "Access denied"));
  EXPECT_THAT(with_file("ssl-mode=VERIFY_CA"), Not(Succeeds())) << "without a CA, nothing is trusted";
  EXPECT_THAT(with_file("ssl-mode=VERIFY_IDENTITY\nssl-ca=" + (data / "ca.pem").string()), Exits(3, "2026"));
}

TEST(Connecting, ReadsALoginPathThatTheRealEditorWrote) {
  const Texts environment{{"MYSQL_TEST_LOGIN_FILE", scratch("login.cnf")}};
  ASSERT_THAT(
      run_program({Words{find_program("mysql_config_editor").value()} + words("set --login-path=box --user=root") +
                       Words{"--socket=" + server().sandbox().target().socket},
                   environment}),
      Succeeds());
  for (const auto& [name, code] : {std::pair{"box", 0}, {"typo", 2}}) {
    Launch launch = dictstorm_launch({"status", "--no-defaults", "--login-path", name});
    launch.environment.insert(environment.begin(), environment.end());
    EXPECT_EQ(run_program(launch).exit_code, code);
  }
}

TEST(Connecting, AsksForAPasswordAndShowsItNowhere) {
  server().execute("CREATE USER hidden@localhost IDENTIFIED BY 'hunter2'; GRANT PROCESS ON *.* TO hidden@localhost");
  Launch prompted = dictstorm_launch(server().command("status -u hidden", {"-p"}));
  prompted.arguments = Words{"/bin/sh", "-c", "echo hunter2 | \"$@\"", "sh"} + prompted.arguments;
  EXPECT_THAT(run_program(prompted), Exits(0, "Enter password"));

  Background watch(
      server().command("watch --time 2 -u hidden --password=hunter2 --out hidden.json --html hidden.html"));
  watch.wait_for("waiters");
  EXPECT_THAT(try_read(fmt::format("/proc/{}/cmdline", watch.pid())).value(),
              AllOf(HasSubstr("--password"), Not(HasSubstr("hunter2"))));
  EXPECT_EQ(watch.wait(), 0);
  EXPECT_THAT(watch.output() + try_read(scratch("hidden.json")).value() + try_read(scratch("hidden.html")).value(),
              Not(HasSubstr("hunter2")));
  EXPECT_THAT(server().run("status -p hunter2").errors, AllOf(HasSubstr("without a space"), Not(HasSubstr("hunter2"))));
}

/// Reads the grants from the manual, so that the two cannot drift apart.
TEST(Connecting, TheDocumentedLeastPrivilegesAreEnough) {
  const std::string manual = read_input(SOURCE_FOLDER "/docs/reference/safety.md", kMiB);
  for (const char* user : {"storm_create", "storm_run", "storm_drop", "storm_watch", "storm_inspect", "storm_replay"})
    server().execute(fmt::format("CREATE USER {}", user));
  for (const std::string_view line : split(manual, '\n')) {
    if (line.starts_with("GRANT ")) server().execute(line);
  }
  EXPECT_THAT(server().run("create --schemas 2 --tables 3 --rows 2 -u storm_create"), Succeeds());
  EXPECT_THAT(server().run("status --verify -u storm_run"), Exits(0, "matches"));
  EXPECT_EQ(server().measure("run --time 1 -u storm_run").observed.probes.at("status").state, ProbeState::ok);
  EXPECT_EQ(server().measure("watch --time 1 -u storm_watch").observed.probes.at("status").state, ProbeState::ok);
  EXPECT_TRUE(server().measure("inspect --time 0.2 -u storm_inspect").inspection.inventory.value().complete);
  server().execute("CREATE DATABASE shop_least; CREATE TABLE shop_least.t (id INT PRIMARY KEY)");
  EXPECT_THAT(server().run("run --existing shop_least --time 0.2 -u storm_replay --fail-if errors>0"), Succeeds());
  EXPECT_THAT(server().run("drop --yes -u storm_drop"), Succeeds());
  EXPECT_EQ(server().census("storm"), "0 schemas, 0 tables, 0 tablespaces");
}

}  // namespace dictstorm
