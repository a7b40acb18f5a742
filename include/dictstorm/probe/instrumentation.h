#pragma once

#include <string>
#include <vector>

#include "dictstorm/db/connection.h"

namespace dictstorm {

/// Turns on the server's eviction counters and its DICT_SYS instrument, and puts back what it changed.
class Instrumentation {
 public:
  Instrumentation(Target target, const std::stop_token& stop);
  Instrumentation(const Instrumentation&) = delete;
  Instrumentation& operator=(const Instrumentation&) = delete;

  /// Takes a second at most. If the server does not answer, prints the SQL that restores it.
  ~Instrumentation() { restore(); }

  /// Also sets a numeric global variable, until this ends. Setting it again keeps the first value to restore.
  void set_global(Connection& connection, const std::string& name, std::uint64_t value);

 private:
  void enable(const std::stop_token& stop);
  void change(Connection& connection, const std::string& sql, std::string undo);
  void restore() noexcept;

  Target target_;
  std::vector<std::string> undo_;
};

}  // namespace dictstorm
