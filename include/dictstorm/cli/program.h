#pragma once

#include "dictstorm/commands/command.h"

namespace dictstorm {

std::vector<Command> all_commands();

/// Parses a command line, runs its command, and reports any failure. Returns the exit code.
int run_program_with(std::string_view name, const std::vector<Command>& commands, std::span<char*> argv, Team& team,
                     const std::stop_token& stop);

// Help, the man page and completion, all made from the commands' real options.
std::string overview(std::string_view program, const std::vector<Command>& commands);
std::string command_help(std::string_view program, const Command& command);

/// Prints the man page, completion and docs/reference/options.md.
Command generate_command();

}  // namespace dictstorm
