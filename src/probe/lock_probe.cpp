#include "lock_probe.h"

#include <algorithm>
#include <set>

#include "dictstorm/result/lock_reading.h"

namespace dictstorm {

namespace {

// A user-level lock's name is a literal from someone's query, so those are never read.
constexpr std::string_view kLocks =
    " FROM performance_schema.metadata_locks m JOIN performance_schema.threads t ON t.thread_id = m.owner_thread_id "
    "WHERE m.object_type NOT IN ('USER LEVEL LOCK', 'LOCKING SERVICE') AND m.lock_status = ";

/// From a row that starts with the type, the schema and the name.
std::string object_of(const Row& row) {
  if (row[1].empty() && row[2].empty()) return fmt::format("the {} lock", to_lower(row[0]));
  return fmt::format("the {} {}{}{}", to_lower(row[0]), row[1], row[1].empty() || row[2].empty() ? "" : ".", row[2]);
}

void name_object_and_blockers(Connection& connection, Numbers& values) {
  constexpr std::size_t kMostBlockers = 3;
  Numbers waiters;
  std::set<std::string> waiting_threads;
  connection.for_each_row(
      fmt::format("SELECT m.object_type, m.object_schema, m.object_name, t.processlist_id{}'PENDING'", kLocks),
      [&](const Row& row) {
        ++waiters[object_of(row)];
        waiting_threads.insert(row[3]);
      });
  const auto most = std::ranges::max_element(waiters, {}, [](const auto& object) { return object.second; });
  if (most == waiters.end()) {
    values[std::string(lock_reading::kBlind) +
           "performance_schema shows no lock that is waited for; is it on, with the instrument "
           "wait/lock/metadata/sql/mdl?"] = 1;
    return;
  }
  values[std::string(lock_reading::kObject) + most->first] = most->second;
  // A holder that waits too, such as an ALTER behind an open transaction, only passes the wait on.
  std::set<std::string> blockers;
  connection.for_each_row(
      fmt::format("SELECT m.object_type, m.object_schema, m.object_name, t.processlist_id, t.processlist_user, "
                  "t.processlist_command, "
                  "t.processlist_time{}'GRANTED' ORDER BY t.processlist_time DESC",
                  kLocks),
      [&](const Row& row) {
        if (object_of(row) != most->first || waiting_threads.contains(row[3]) || blockers.size() == kMostBlockers ||
            !blockers.insert(row[3]).second)
          return;
        const std::string who = row[3].empty() ? "a background thread"
                                               : fmt::format("thread {} (user {}, {})", row[3], row[4],
                                                             row[5] == "Sleep" ? "idle" : "running a statement");
        values[std::string(lock_reading::kBlocker) + who] = whole_number<double>(row[6]).value_or(0);
      });
}

}  // namespace

Numbers read_locks(Connection& connection, const LockWaiters& waiters) {
  Numbers values{{lock_reading::kWaiters, waiters.count}};
  if (waiters.count == 0) return values;
  values[lock_reading::kLongestWait] = waiters.longest_s;
  try {
    name_object_and_blockers(connection, values);
  } catch (const SqlError& error) {
    if (error.is(ErrorClass::connection)) throw;
    values[std::string(lock_reading::kBlind) +
           (error.is(ErrorClass::forbidden) ? "that needs GRANT SELECT ON performance_schema.*" : error.what())] = 1;
  }
  return values;
}

}  // namespace dictstorm
