#pragma once

#include <optional>
#include <string>

#include "dictstorm/sandbox/profile.h"

namespace dictstorm {

/// Why the server would not start with these settings, in its own words; found without starting it. Empty if it accepts
/// them, and also where it cannot tell: before 8.0.16, and when they load plugins, which bring options of their own.
std::optional<std::string> refusal_of(const Installation& installation, const ServerSettings& settings);

}  // namespace dictstorm
