#include "dictstorm/commands/explain.h"

#include <algorithm>

#include "dictstorm/base/encoding.h"
#include "dictstorm/base/units.h"
#include "dictstorm/probe/status_parser.h"
#include "dictstorm/result/costs.h"

namespace dictstorm {

std::vector<SavedSnapshot> read_snapshots(const fs::path& file) {
  std::vector<SavedSnapshot> snapshots = parse_saved_status(decode_text(read_input(file, 1024 * kMiB)));
  const auto is_damaged = [](const SavedSnapshot& snapshot) { return !snapshot.damage.empty(); };
  const auto damaged = std::ranges::find_if(snapshots, is_damaged);
  // One bad snapshot in a long log is shown as unknown beside the others, if those have something to tell.
  if (damaged != snapshots.end() &&
      std::ranges::none_of(snapshots, [](const Snapshot& each) { return each.waits > 0U; })) {
    throw usage_error(
        "{} cannot be read with confidence: {}\n  Its lines were wrapped or changed on the way. Ask for it as an "
        "attached file.",
        file == "-" ? "the input" : file.string(), damaged->damage);
  }
  if (!snapshots.empty()) return snapshots;
  throw usage_error(
      "there is no InnoDB status in {}\n  Save it with: mysql -e 'SHOW ENGINE INNODB STATUS\\G' > status.txt",
      file == "-" ? "the input" : file.string());
}

}  // namespace dictstorm
