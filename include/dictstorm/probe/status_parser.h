#pragma once

#include <string_view>
#include <vector>

#include "dictstorm/result/json.h"

namespace dictstorm {

/// Reads one text of SHOW ENGINE INNODB STATUS, whole or cut short.
SavedSnapshot parse_status(std::string_view text);

/// Finds every snapshot in saved client output or an error log. Empty if there is none.
std::vector<SavedSnapshot> parse_saved_status(std::string_view text);

}  // namespace dictstorm
