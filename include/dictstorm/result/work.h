#pragma once

#include "dictstorm/result/result.h"

namespace dictstorm {

/// What a result is a measurement of. Reports, warnings and gates ask this, and not which command made it.
struct Work {
  std::string_view counted;  ///< What `totals.operations` counts, in the plural. Empty if there was no load.
  bool replayed = false;     ///< A steady load, so a dip in its rate means something. DDL comes in bursts.
  bool watched = false;      ///< Only the server's own users put load on it.
  bool removes_tables = false;
  bool takes_inventory = false;

  bool has_load() const { return !counted.empty(); }

  /// Whether its point was to look for stalls, so that the report says so if there was none.
  bool is_about_stalls() const { return replayed || watched; }
};

Work work_of(const Result& result);

/// Whether a replay got no success at all, and so put no real load on the server.
inline bool nothing_succeeded(const Result& result) {
  return work_of(result).replayed && result.totals.operations == 0;
}

/// Whether it did not even get an error.
inline bool nothing_was_answered(const Result& result) {
  return nothing_succeeded(result) && result.totals.errors == 0;
}

/// Whether a command that measures has nothing to show, so that its files must not replace earlier ones.
bool measured_nothing(const Result& result);

/// Why a result is incomplete.
inline std::string why_incomplete(const Result& result) {
  return result.ended_early.empty() ? "the command did not run to its end" : result.ended_early;
}

inline Dialect dialect_of(const Result& result) {
  return result.server.version ? dialect_of(*result.server.version) : Dialect{};
}

}  // namespace dictstorm
