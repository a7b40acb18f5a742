#pragma once

#include <string>
#include <vector>

#include "dictstorm/commands/command.h"

// Help, the man page and completion, all made from the commands' real options.

namespace dictstorm {

std::string overview(std::string_view program, const std::vector<Command>& commands);
std::string command_help(std::string_view program, const Command& command);

/// Prints the man page, completion and docs/options.md.
Command generate_command();

}  // namespace dictstorm
