#include "dictstorm/result/journal.h"

#include <fcntl.h>
#include <unistd.h>

namespace dictstorm {

namespace {

constexpr std::string_view kClosing = "]}\n";

}  // namespace

Journal::Journal(const fs::path& path, const Result& header) : path_(path) {
  if (path.empty() || is_special(path)) return;
  const std::string text = result_to_json(header);
  write_file(path, text);
  file_ = FileDescriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  end_ = static_cast<off_t>(text.size() - kClosing.size());
}

void Journal::start_afresh(const Result& result) {
  try {
    *this = Journal(path_, result);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the final write reports a full disk
  }
}

void Journal::append(const JournalEntry& entry) {
  if (!file_) return;
  const std::string text =
      fmt::format("{}\n{}{}", std::exchange(first_, false) ? "" : ",", journal_entry_to_json(entry), kClosing);
  if (pwrite(file_.get(), text.data(), text.size(), end_) == static_cast<ssize_t>(text.size())) {
    end_ += static_cast<off_t>(text.size() - kClosing.size());
    return;
  }
  if (ftruncate(file_.get(), end_) == 0 && lseek(file_.get(), end_, SEEK_SET) == end_) write_all(file_.get(), kClosing);
  file_ = FileDescriptor();
}

}  // namespace dictstorm
