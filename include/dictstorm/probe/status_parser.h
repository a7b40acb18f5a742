#pragma once

#include "dictstorm/result/json.h"

namespace dictstorm {

/// Reads one text of SHOW ENGINE INNODB STATUS, whole or cut short.
SavedSnapshot parse_status(std::string_view text);

/// Leaves out the sections that quote clients' statements and rows: the transactions, and the latest deadlock and
/// foreign key error.
std::string without_clients_text(std::string_view status);

/// Finds every snapshot in saved client output or an error log. Empty if there is none.
std::vector<SavedSnapshot> parse_saved_status(std::string_view text);

/// Likewise from a file. Text with no status in it is a usage error.
std::vector<SavedSnapshot> read_snapshots(const fs::path& file);

inline constexpr std::string_view kHeader = "INNODB MONITOR OUTPUT";
inline constexpr std::string_view kFooter = "END OF INNODB MONITOR OUTPUT";

/// The first word of a text, up to a space or a mark that can follow a name.
std::string word_at(std::string_view text);

/// A wait takes two lines. The first has its thread and its length, and the second names its latch.
bool is_wait(std::string_view line);
std::string waiting_thread(std::string_view line);
double seconds_waited(std::string_view line);
bool is_latch(std::string_view line);

/// The state in the main thread's line. Empty if there is none, or if it may be the start of the one for eviction.
std::optional<std::string_view> whole_state_in(std::string_view line);

/// Reads the lines of one snapshot. They are matched by what they contain, never by how they start, so that log
/// prefixes do not matter.
class StatusReader {
 public:
  explicit StatusReader(std::uint64_t line) { snapshot_.line = line; }

  bool is_past_waits() const { return past_waits_; }

  /// Whether the latest wait's second line, which names its latch, is still to come.
  bool expects_latch() const { return expects_latch_; }

  void read(std::string_view line);
  SavedSnapshot finish(bool ended);

 private:
  struct Wait {
    std::string latch;
    std::string holder;
  };

  std::optional<std::string> holder_of(const std::optional<std::string>& latch) const;
  std::optional<std::string> end_of_chain(const std::optional<std::string>& holder) const;
  void note_holder(const std::string& id, std::optional<std::string>& holder);
  void read_latch(std::string_view line);
  void read_bare_state(std::string_view state);
  void read_main_thread(std::string_view line);

  SavedSnapshot snapshot_;
  std::uint64_t waits_ = 0;
  std::uint64_t dict_sys_ = 0;
  std::uint64_t operation_lock_ = 0;
  double longest_ = 0;
  std::map<std::string, std::uint64_t> other_latches_;
  std::map<std::string, Wait> waiting_;  ///< By the id of the thread that waits.
  std::string waiter_;
  std::optional<std::string> mutex_holder_;
  std::optional<std::string> lock_holder_;
  bool lists_waits_ = false;
  bool past_waits_ = false;
  bool expects_latch_ = false;
  bool holder_follows_ = false;
  bool unheld_ = false;
  bool follows_read_views_ = false;
  bool has_bare_state_ = false;
};

}  // namespace dictstorm
