#pragma once

#include <string>

namespace dictstorm {

/// `0.1.0 (commit 1a2b3c4)`
std::string program_version();

}  // namespace dictstorm
