#pragma once

#include <string>

#include "dictstorm/study/study.h"

namespace dictstorm {

/// Fails now, and not hours in, on a missing server or library, and on a setting, layout or downgrade that a server
/// refuses.
void check_machine(const Study& study);

/// Differs once a server program or a template that the study uses has been replaced.
std::string inputs_fingerprint(const Study& study);

}  // namespace dictstorm
