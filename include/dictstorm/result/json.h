#pragma once

#include <sys/types.h>

#include "dictstorm/base/file.h"
#include "dictstorm/result/result.h"

namespace dictstorm {

/// One top-level key a line, and one item a line in each list, with `intervals` last.
std::string result_to_json(const Result& result);

/// Throws a usage error that says whether the text is cut short, of a newer format, or no result at all.
Result result_from_json(std::string_view text);

Result load_result(const fs::path& path);

/// What arrived during one interval.
struct JournalEntry {
  Interval interval;
  std::vector<Sample> samples;
  std::vector<Reading> readings;
  std::vector<Stall> stalls;
};

/// One line, with the keys of an item of `stalls`.
std::string stall_to_json(const Stall& stall);

/// A snapshot as `explain` found it in a file.
struct SavedSnapshot : Snapshot {
  std::uint64_t line = 0;
  std::optional<std::string> time;
  bool complete = false;
  bool is_long_wait = false;  ///< It is the server's own report in its error log, which lists only the long waits.
  std::string main_thread;    ///< Its id, if the text has it.
  std::string damage;         ///< What is wrong with the text, if that keeps it from being read.
};

std::string snapshots_to_json(const std::vector<SavedSnapshot>& snapshots);

/// Keeps a result file valid JSON while it grows, so that a killed command leaves its intervals so far. Each
/// append is one write over the closing brackets.
class Journal {
 public:
  /// Does nothing for an empty path, a device or a pipe. The file is written only once something has been measured.
  Journal(fs::path path, Result header);

  /// Gives up quietly if the disk fills: the final write reports that.
  void append(const JournalEntry& entry);

  /// Replaces the file with this result, which has no intervals. If that fails, the old file stays in use.
  void start_afresh(const Result& result);

 private:
  void begin_file(const Result& result);
  void write(const JournalEntry& entry);

  fs::path path_;
  std::optional<Result> header_;  ///< Until the file is begun.
  std::vector<JournalEntry> unwritten_;
  FileDescriptor file_;
  off_t end_ = 0;
  bool first_ = true;
};

}  // namespace dictstorm
