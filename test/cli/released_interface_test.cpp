#include <csignal>
#include <set>

#include "dictstorm/base/json_fields.h"
#include "support/test_server.h"

// What scripts written against release 541dd5d rely on. Add to the lists at a release, and never take from them.

namespace dictstorm {

namespace {

/// Every key's path, such as `/stalls/*/cause`, with each place in a list as `*`.
void collect_keys(const Json& json, const std::string& path, std::set<std::string>& keys) {
  keys.insert(path);
  if (!json.is_structured()) return;
  for (const auto& item : json.items())
    collect_keys(item.value(), path + "/" + (json.is_array() ? "*" : item.key()), keys);
}

Words lines_of(const std::string& sample) {
  const std::string text = own_sample(sample);
  const auto lines = split(trim(text), '\n');
  return {lines.begin(), lines.end()};
}

}  // namespace

TEST(ReleasedInterface, EachCommandKeepsItsFlagsAndTheirValues) {
  std::map<std::string, std::string> helps;
  for (const std::string& line : lines_of("released-flags.txt")) {
    const std::string command = line.substr(0, line.find(' '));
    if (!helps.contains(command)) helps[command] = replace_all(dictstorm({command, "--help"}).output, "\n", " ");
    const std::string flag = line.substr(command.size());
    const std::string& help = helps[command];
    // A list of choices may grow at its end, and a file may gain `|-`.
    EXPECT_TRUE(contains(help, flag + " ") || contains(help, flag + "|")) << line;
  }
  EXPECT_EQ(helps.size(), 14U);
}

TEST(ReleasedInterface, AResultKeepsItsKeysAndEachMetricItsName) {
  const TestServer& server = dictstorm::server();
  ASSERT_THAT(server.run("create --dataset released --schemas 1 --tables 2"), Succeeds());
  Result result = server.measure("run --dataset released --time 1 --rate 50 --fail-if errors>0");
  // What a healthy run leaves empty.
  result.load.errors.emplace_back();
  result.stalls.push_back({.evidence = {""}, .stacks = {{}}});
  result.load.slowdowns.emplace_back();
  result.estimates.cure.emplace();
  std::set<std::string> keys;
  collect_keys(Json::parse(result_to_json(result)), "", keys);
  EXPECT_THAT(keys, testing::IsSupersetOf(lines_of("released-result-keys.txt")));

  for (const std::string& metric :
       words("stall_max stall_total stall_count stalls stalled_share eviction_stalls eviction_total eviction_max "
             "server_eviction_time distinct_tables slowdowns p50 p99 latency_p99 p999 max rate per_second operations "
             "errors error_rate seconds table_opens_per_query fsyncs_per_query fsyncs shutdown first_query peak_memory "
             "files bytes_per_table gzip_ratio lz4_ratio zstd_ratio cache_entries cache_fill cold_opens_per_second "
             "replica_lag connect_p99 job_time job_errors job_p99 job_rate_lost")) {
    EXPECT_EQ(dictstorm({"report", "measured.json", "--fail-if", metric + ">=0"}).exit_code, 1) << metric;
  }
}

TEST(ReleasedInterface, TheExitCodesKeepTheirMeanings) {
  const std::string stored = SOURCE_FOLDER "/test/samples/result-format-1.json";
  EXPECT_EQ(dictstorm({"report", stored, "--fail-if", "errors>0,stall_max>1s,p99>1s"}).exit_code, 0);
  EXPECT_EQ(dictstorm({"report", stored, "--fail-if", "stall_max>300ms"}).exit_code, 1);
  EXPECT_EQ(dictstorm({"report", "absent.json"}).exit_code, 2);
  EXPECT_EQ(dictstorm({"status", "--no-defaults", "-S", scratch("none.sock")}).exit_code, 3);
  Background watch(server().command("watch"));
  watch.wait_for("[   1s]");
  watch.signal(SIGINT);
  EXPECT_EQ(watch.wait(), 130);
}

}  // namespace dictstorm
