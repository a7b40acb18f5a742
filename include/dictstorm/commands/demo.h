#pragma once

#include "dictstorm/commands/measurement.h"

namespace dictstorm {

struct DemoSpec {
  fs::path mysqld;
  std::uint64_t schemas = 30;
  std::uint64_t tables = 1000;
  Duration time = 100s;
};

Options demo_options(DemoSpec& spec);

/// Creates a dataset on a sandbox and replays uniform access over it. Only the result outlasts the call.
Measured run_demo(const DemoSpec& spec, const fs::path& journal, const std::string& command_line,
                  const std::stop_token& stop);

}  // namespace dictstorm
