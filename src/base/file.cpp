#include "dictstorm/base/file.h"

#include <fcntl.h>
#include <unistd.h>
#include <array>
#include <cstdlib>
#include <limits>

#include "dictstorm/base/error.h"
#include "dictstorm/base/stop.h"
#include "dictstorm/base/units.h"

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

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (fd_ >= 0) close(fd_);
}

std::string read_input(const fs::path& path, std::size_t limit) {
  const FileDescriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const auto too_large = [&] {
    return usage_error("{} is larger than the limit of {} MiB", path.string(), limit / kMiB);
  };
  if (std::error_code failed; file && fs::file_size(path, failed) > limit && !failed) throw too_large();
  auto bytes = file ? read_up_to(file.get(), limit) : std::nullopt;
  if (!bytes) throw usage_error("cannot read {}: {}", path.string(), last_system_error());
  if (bytes->size() > limit) throw too_large();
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
  const FileDescriptor file(open(draft.c_str(), O_WRONLY | O_CLOEXEC | (direct ? O_APPEND : O_CREAT | O_TRUNC), 0666));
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

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace dictstorm
