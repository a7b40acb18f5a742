#pragma once

#include "dictstorm/mysql/connection.h"

namespace dictstorm {

/// One change to a server's global state.
struct SettingChange {
  std::string undo;      ///< The statement that takes it back. Empty for a variable.
  std::string variable;  ///< A numeric global variable.
  std::uint64_t original = 0;
  std::vector<std::uint64_t> values;  ///< Those that the variable was given.
};

/// The changes that one command has made to one server.
struct ChangeRecord {
  std::string server;
  double started_at = 0;  ///< The server's start. A restart takes all changes back.
  std::vector<SettingChange> changes;
};

/// Turns on the server's eviction counters and its DICT_SYS instrument, and puts back what it changed. Each change is
/// written to a file first, so that `restore_abandoned_settings` can take it back if this process is killed.
class Instrumentation {
 public:
  Instrumentation(Target target, const std::stop_token& stop);

  /// If the server does not answer within a second, prints the SQL that restores it.
  ~Instrumentation() { restore(); }

  /// Also sets a numeric global variable, until this ends. Setting it again keeps the first value to restore.
  void set_global(Connection& connection, const std::string& name, std::uint64_t value);

  /// Likewise for table_definition_cache. It is lowered in steps that each stall the server for under a second or so.
  void resize_cache(Connection& connection, std::uint64_t size, const std::stop_token& stop);

 private:
  friend void restore_abandoned_settings(const Target& target, const std::stop_token& stop);
  Instrumentation(Target target, ChangeRecord record, fs::path folder);

  void enable(const std::stop_token& stop);
  void change(Connection& connection, const std::string& sql, std::string undo);
  void save();
  void restore() noexcept;

  Target target_;
  ChangeRecord record_;
  fs::path folder_;  ///< Holds the record, from the first change on.
  FileDescriptor held_;
};

/// Takes back what a killed command on this host had changed on the server. A value that someone has set since stays.
void restore_abandoned_settings(const Target& target, const std::stop_token& stop);

}  // namespace dictstorm
