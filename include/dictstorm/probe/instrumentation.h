#pragma once

#include "dictstorm/mysql/connection.h"

namespace dictstorm {

/// The changes that one command has made to one server.
struct ChangeRecord {
  std::string server;
  double started_at = 0;          ///< The server's start. A restart takes all changes back.
  std::vector<std::string> undo;  ///< A statement for each change, which takes it back.
};

/// Turns on the server's eviction counters and its DICT_SYS instrument, and puts back what it changed. Each change is
/// written to a file first, so that `restore_abandoned_settings` can take it back if this process is killed.
class Instrumentation {
 public:
  Instrumentation(Target target, const std::stop_token& stop);

  /// If the server does not answer within a second, prints the SQL that restores it.
  ~Instrumentation() { restore(); }

 private:
  friend void restore_abandoned_settings(const Target& target, const std::stop_token& stop);
  Instrumentation(Target target, ChangeRecord record, fs::path folder);

  void enable(const std::stop_token& stop);
  void change(Connection& connection, const std::string& sql, std::string undo);

  void restore() noexcept;

  Target target_;
  ChangeRecord record_;
  fs::path folder_;  ///< Holds the record, from the first change on.
  FileDescriptor held_;
};

/// Takes back what a killed command on this host had changed on the server.
void restore_abandoned_settings(const Target& target, const std::stop_token& stop);

}  // namespace dictstorm
