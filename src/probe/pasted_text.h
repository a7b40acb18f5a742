#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dictstorm {

/// The server's own lines in one line of a file, as far as they can be told. It undoes what a ticket, a chat, a log or
/// the client's batch mode does to a status text: other dashes, markup, and line breaks that are escaped or gone.
std::vector<std::string> restore_lines(std::string_view line);

}  // namespace dictstorm
