#include "dictstorm/base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <array>
#include <cstdlib>
#include <limits>
#include <set>

#include "dictstorm/base/stop.h"

namespace dictstorm {
namespace {

/// Stops once more than `limit` bytes have arrived.
std::optional<std::string> read_up_to(int fd, std::size_t limit) {
  std::string bytes;
  std::array<char, 16384> chunk{};
  while (bytes.size() <= limit) {
    const ssize_t count = read(fd, chunk.data(), chunk.size());
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return std::nullopt;
    if (count > 0) bytes.append(chunk.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

/// A pipe's size is known only at its end. What does not fit in a little memory waits in a file that has no name.
std::optional<std::string> read_stream(int fd, std::size_t limit, bool& too_large) {
  constexpr std::size_t kPiece = 16 * kMiB;
  std::optional<std::string> piece = read_up_to(fd, std::min(limit, kPiece));
  too_large = piece && piece->size() > limit;
  if (!piece || too_large || piece->size() <= kPiece) return piece;
  const TemporaryFolder folder("dictstorm-input");
  const FileDescriptor spool(open((folder.path() / "input").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  fs::remove_all(folder.path());
  for (std::size_t total = 0; piece && !piece->empty(); piece = read_up_to(fd, kPiece)) {
    too_large = (total += piece->size()) > limit;
    if (too_large || !write_all(spool.get(), *piece)) return std::nullopt;
  }
  return piece && lseek(spool.get(), 0, SEEK_SET) == 0 ? read_up_to(spool.get(), limit) : std::nullopt;
}

void refuse_compressed(const fs::path& path, std::string_view bytes) {
  for (const auto& [start, format] : {std::pair{"\x1f\x8b", "gzip"},
                                      {"BZh91AY", "bzip2"},
                                      {"\xfd"
                                       "7zXZ",
                                       "xz"},
                                      {"\x28\xb5\x2f\xfd", "zstd"},
                                      {"PK\x03\x04", "zip"}}) {
    if (bytes.starts_with(start)) throw usage_error("{} is compressed with {}; unpack it first", path.string(), format);
  }
}

std::mutex inputs_mutex;
std::set<fs::path> inputs;  ///< The files that this process has read.

}  // namespace

void note_input(const fs::path& path) {
  const std::scoped_lock lock(inputs_mutex);
  inputs.insert(path);
}

std::optional<fs::path> input_at(const fs::path& path) {
  const std::scoped_lock lock(inputs_mutex);
  for (const fs::path& input : inputs) {
    if (std::error_code absent; fs::equivalent(input == "-" ? "/dev/stdin" : input, path, absent)) return input;
  }
  return std::nullopt;
}

FileDescriptor::~FileDescriptor() {
  if (fd_ >= 0) close(fd_);
}

std::string read_input(const fs::path& path, std::size_t limit) {
  const FileDescriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  const bool is_open = file && fstat(file.get(), &status) == 0;
  bool too_large = is_open && S_ISREG(status.st_mode) && static_cast<std::size_t>(status.st_size) > limit;
  auto bytes = !is_open || too_large     ? std::nullopt
               : S_ISREG(status.st_mode) ? read_up_to(file.get(), limit)
                                         : read_stream(file.get(), limit, too_large);
  if (too_large || (bytes && bytes->size() > limit))
    throw usage_error("{} is larger than the limit of {} MiB", path == "-" ? "the input" : path.string(), limit / kMiB);
  if (!bytes) throw usage_error("cannot read {}: {}", path.string(), last_system_error());
  refuse_compressed(path, *bytes);
  note_input(path);
  return std::move(*bytes);
}

std::optional<std::string> try_read(const fs::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? read_up_to(file.get(), std::numeric_limits<std::size_t>::max()) : std::nullopt;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

void fill_closed_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);  // takes the lowest free number
  }
}

bool is_special(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path.native().starts_with("/dev/std");
}

void write_file(const fs::path& path, std::string_view bytes) {
  const bool direct = is_special(path);
  const fs::path target = !direct && fs::is_symlink(path) ? fs::weakly_canonical(path) : path;
  const fs::path draft = direct ? target : target.parent_path() / fmt::format(".dictstorm-{}.tmp", getpid());
  // A signal must not leave the draft behind.
  const auto held = direct ? std::unique_lock<std::mutex>() : postpone_exit();
  struct stat old{};
  const bool replaces = !direct && stat(target.c_str(), &old) == 0;
  const FileDescriptor file(
      open(draft.c_str(), O_WRONLY | O_CLOEXEC | (direct ? O_APPEND : O_CREAT | O_TRUNC), replaces ? 0600 : 0666));
  if (file && replaces) {
    // Where the old owner and group cannot be kept, the group's rights must not pass to another group.
    const bool same_group =
        fchown(file.get(), old.st_uid, old.st_gid) == 0 || fchown(file.get(), geteuid(), old.st_gid) == 0;
    fchmod(file.get(), old.st_mode & (same_group ? 0777 : 0707));
  }
  if (file && write_all(file.get(), bytes) && (direct || rename(draft.c_str(), target.c_str()) == 0)) return;
  const std::string reason = last_system_error();
  if (!direct) unlink(draft.c_str());
  throw environment_error("cannot write {}: {}", path.string(), reason);
}

void require_writable(const fs::path& path) {
  if (path.empty() || is_special(path)) return;
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    throw usage_error("cannot write {}: it is a folder", path.string());
  }
  if (access((fs::absolute(path).parent_path() / "").c_str(), W_OK) != 0) {
    throw usage_error("cannot write {}: {}", path.string(), last_system_error());
  }
}

fs::path make_private_folder(const fs::path& parent, std::string_view prefix) {
  std::string name = parent / fmt::format("{}-XXXXXX", prefix);
  if (mkdtemp(name.data()) == nullptr) {
    throw environment_error("cannot make a folder in {}: {}", parent.string(), last_system_error());
  }
  return name;
}

FileDescriptor hold_folder(const fs::path& folder) {
  // The file gets its name only once it is locked, or another process could find it unlocked.
  const fs::path draft = folder / "held.new";
  FileDescriptor file(open(draft.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!file || flock(file.get(), LOCK_EX) != 0)
    throw environment_error("cannot lock {}: {}", draft.string(), last_system_error());
  fs::rename(draft, folder / "held");
  return file;
}

void for_each_abandoned_folder(const fs::path& parent, std::string_view prefix,
                               const std::function<void(const fs::path&)>& visit) {
  std::error_code unreadable;
  for (const fs::path& folder : fs::directory_iterator(parent, unreadable)) {
    struct stat status{};
    if (!folder.filename().native().starts_with(fmt::format("{}-", prefix)) || lstat(folder.c_str(), &status) != 0 ||
        !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
      continue;
    const FileDescriptor file(open((folder / "held").c_str(), O_RDONLY | O_CLOEXEC));
    if (file && flock(file.get(), LOCK_EX | LOCK_NB) == 0 && fs::exists(folder / "held")) visit(folder);
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace dictstorm
