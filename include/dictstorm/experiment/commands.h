#pragma once

#include "dictstorm/commands/command.h"

namespace dictstorm {

Command capacity_command();
Command demo_command();
Command study_command();
Command tune_command();

}  // namespace dictstorm
