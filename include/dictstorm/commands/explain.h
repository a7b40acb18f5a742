#pragma once

#include <vector>

#include "dictstorm/base/file.h"
#include "dictstorm/report/describe.h"
#include "dictstorm/report/document.h"
#include "dictstorm/result/json.h"

namespace dictstorm {

/// Reads saved status output or an error log. Text with no status in it is a usage error.
std::vector<SavedSnapshot> read_snapshots(const fs::path& file);

}  // namespace dictstorm
