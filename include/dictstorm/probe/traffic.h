#pragma once

#include "dictstorm/mysql/connection.h"
#include "dictstorm/result/cache_model.h"

namespace dictstorm {

/// Counts how often the tenants' tables are opened, from two readings of performance_schema. It changes nothing, and
/// opens no user table.
class TrafficCounter {
 public:
  /// Takes the first reading, of the schemas that match a pattern for LIKE.
  TrafficCounter(Connection& connection, std::string pattern);

  /// Takes the second. Empty if too few opens were seen, or the server has restarted. `own_statements` are the probes'.
  std::optional<RecordedTraffic> finish(Connection& connection, const Inventory& inventory, double own_statements);

 private:
  struct Counts {
    std::uint64_t table = 0;  ///< A fingerprint of its name.
    std::uint32_t opens = 0;  ///< These two may overflow, which leaves their differences right.
    std::uint32_t writes = 0;
  };

  void read(Connection& connection, const std::function<void(const Row&, const Counts&)>& visit);
  void count_tables(Connection& connection, const Inventory& inventory, RecordedTraffic& traffic);

  std::string pattern_;
  Numbers status_;
  TimePoint start_;
  std::vector<Counts> before_;  ///< Sorted.
  std::string obstacle_;        ///< Why performance_schema cannot be used.
};

}  // namespace dictstorm
