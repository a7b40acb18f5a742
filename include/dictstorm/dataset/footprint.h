#pragma once

#include <stop_token>

#include "dictstorm/dataset/manifest.h"
#include "dictstorm/db/server_info.h"

namespace dictstorm {

/// Measures a dataset's files on the database host, and estimates from a sample of them what ZFS would store.
/// The keys are those of `measures` in docs/results.md.
Numbers measure_footprint(const ServerInfo& server, const Manifest& manifest, const std::stop_token& stop);

}  // namespace dictstorm
