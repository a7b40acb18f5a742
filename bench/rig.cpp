#include "rig.h"

#include <algorithm>

#include "dictstorm/analysis/statistics.h"
#include "dictstorm/base/log.h"
#include "dictstorm/base/units.h"
#include "dictstorm/result/json.h"

namespace dictstorm {

double median(const Series& values) { return quantile(values, 0.5).value_or(0); }

Series ratios(const Series& above, const Series& below) {
  Series quotients(above.size());
  std::ranges::transform(above, below, quotients.begin(), std::divides());
  return quotients;
}

void Scoreboard::add(std::string measure, Goal goal, double target, const Series& values, std::string_view unit,
                     std::string detail) {
  const auto meets = [&](double value) { return goal == Goal::at_most ? value <= target : value >= target; };
  const auto [low, high] = std::ranges::minmax(values);
  table_.rows.push_back(
      {std::move(measure),
       fmt::format("{} {}{}", goal == Goal::at_most ? "at most" : "at least", format_number(target), unit),
       format_number(median(values)) + std::string(unit) +
           (values.size() > 1 ? fmt::format(" ({} to {})", format_number(low), format_number(high)) : ""),
       meets(median(values))                ? "yes"
       : std::ranges::any_of(values, meets) ? "within the spread"
                                            : "no",
       std::move(detail)});
  log_info("{}", fmt::join(table_.rows.back(), " | "));
}

std::string peer(const char* name) {
  if (const auto path = find_program(name)) return *path;
  throw environment_error("the benchmark needs {0}, which is not on PATH\n  On Debian: apt-get install {0}", name);
}

Words dictstorm_command(const Sandbox& server, std::string_view arguments) {
  Words command{BUILD_FOLDER "/dictstorm"};
  for (const std::string_view word : split(arguments, ' ')) command.emplace_back(word);
  command.insert(command.end(), {"--no-defaults", "-S", server.target().socket});
  return command;
}

double time_program(const Rig& rig, const Words& arguments) {
  const TimePoint start = Clock::now();
  const Finished finished = run_program({.arguments = arguments}, rig.stop);
  if (finished.exit_code != 0)
    throw environment_error("{} failed:\n{}{}", arguments.front(), finished.output, finished.errors);
  return seconds_since(start);
}

Result measure(const Rig& rig, const Sandbox& server, std::string_view arguments) {
  const fs::path file = server.folder() / "result.json";
  Words command = dictstorm_command(server, arguments);
  command.insert(command.end(), {"--out", file});
  time_program(rig, command);
  return load_result(file);
}

}  // namespace dictstorm
