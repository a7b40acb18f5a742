#pragma once

#include <string_view>
#include <vector>

#include "dictstorm/base/process.h"
#include "dictstorm/result/result.h"

namespace dictstorm {

/// Records a local mysqld with perf, and cuts the samples by stall.
class Profiler {
 public:
  /// Starts recording into `folder`. Throws, saying how to get perf or the right to use it, if that fails.
  Profiler(std::optional<int> server_process, const fs::path& folder, const std::stop_token& stop);

  /// Stops recording, gives each stall its hottest stacks, and writes folded stacks for each.
  void finish(std::vector<Stall>& stalls, const std::stop_token& stop);

 private:
  fs::path perf_;
  fs::path folder_;
  std::optional<Process> recording_;
};

/// Where the stacks of the stall with this index go.
inline fs::path folded_stacks_file(const fs::path& folder, std::size_t stall) {
  return folder / fmt::format("stall-{}.folded", stall + 1);
}

/// The text that flame graph tools read.
std::string to_folded(const std::vector<Stack>& stacks);

/// Folds `perf script -F comm,time,ip,sym` output, hottest first. Templates' and functions' arguments are dropped.
std::vector<Stack> fold_stacks(std::string_view script, double from_s, double to_s);

}  // namespace dictstorm
