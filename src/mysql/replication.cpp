#include <algorithm>

#include "dictstorm/mysql/server_info.h"

namespace dictstorm {

ReplicaLag read_replica_lag(Connection& connection) {
  const Dialect dialect = connection.dialect();
  const bool is_new = dialect.says_source_and_replica();
  auto sources = connection.query_named(is_new                          ? "SHOW REPLICA STATUS"
                                        : dialect.hides_named_sources() ? "SHOW ALL SLAVES STATUS"
                                                                        : "SHOW SLAVE STATUS");
  if (sources.empty()) return {.why_unknown = "it is not a replica"};
  std::set<std::string> connected;
  for (auto& source : sources) {
    if (source[is_new ? "Replica_IO_Running" : "Slave_IO_Running"] == "Yes")
      connected.insert(source[is_new ? "Source_Server_Id" : "Master_Server_Id"]);
  }
  double most = 0;
  for (auto& source : sources) {
    // With its receiver stopped, a replica goes on giving a number for what it had received.
    for (const auto& [thread, role] : {std::pair{"SQL", "applier"}, {"IO", "receiver"}}) {
      if (source[fmt::format("{}_{}_Running", is_new ? "Replica" : "Slave", thread)] == "Yes") continue;
      const std::string& error = source[fmt::format("Last_{}_Error", thread)];
      return {true, std::nullopt, fmt::format("its {} is not running{}{:.300}", role, error.empty() ? "" : ": ", error),
              connected};
    }
    const auto seconds = whole_number<double>(source[is_new ? "Seconds_Behind_Source" : "Seconds_Behind_Master"]);
    if (!seconds) return {true, std::nullopt, "it does not know", connected};
    most = std::max(most, *seconds);
  }
  return {true, most, "", connected};
}

}  // namespace dictstorm
