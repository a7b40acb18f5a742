#include "dictstorm/commands/demo.h"

#include "dictstorm/base/log.h"
#include "dictstorm/commands/create.h"
#include "dictstorm/commands/run.h"
#include "dictstorm/mysql/sandbox.h"

namespace dictstorm {

Options demo_options(DemoSpec& spec) {
  return {path_option("mysqld", "FILE", "The server program (default: the first on PATH or in the usual places)",
                      spec.mysqld),
          count_option("schemas", "How many schemas", spec.schemas, 1, 1'000'000),
          count_option("tables", "How many tables in each schema", spec.tables, 1, 1'000'000),
          duration_option("time", "How long to run", spec.time, 1s)};
}

Measured run_demo(const DemoSpec& spec, const fs::path& journal, const std::string& command_line,
                  const std::stop_token& stop) {
  const Installation installation = find_installation(spec.mysqld);
  const TemporarySandbox sandbox;
  log_info("1/3 starting a throw-away server ({}) in {}", installation.version, sandbox.folder().string());
  sandbox.start({.profile = Profile::bulk, .mysqld = installation.mysqld}, stop);
  Team alone;
  Context context{.target = sandbox.target(),
                  .stop = stop,
                  .team = alone,
                  .command_line = command_line,
                  .quiet = true,
                  .allow_live = true};

  log_info("2/3 creating {}", count_of(spec.schemas * spec.tables, "table"));
  CreateSpec create{.sampling = {.sample_interval = 0s}};
  create.shape.shape = {
      .schemas = spec.schemas,
      .tables = spec.tables,
      .layout = installation.dialect().has_general_tablespaces() ? Layout::general : Layout::file_per_table};
  const fs::path kept_log = "dictstorm-demo-mysqld.log";
  sandbox.while_running(stop, kept_log, [&](const std::stop_token& alive) {
    if (const auto failure = create_dataset(context.with_stop(alive), create, ShapeRequest(create.shape), {}).failure)
      throw Error(failure->exit_code(), first_line_of(*failure));
  });

  log_info("3/3 reading from them uniformly; InnoDB trims its dictionary cache every {} s",
           installation.dialect().eviction_period_s());
  context.quiet = false;
  Measured measured;
  sandbox.while_running(stop, kept_log, [&](const std::stop_token& alive) {
    measured = run_workload(context.with_stop(alive), {.replay = {.time = spec.time}, .sampling = {.instrument = true}},
                            journal);
    if (measured.failure && !sandbox.process()) throw Error(*measured.failure);
  });
  measured.result.command_line = command_line;
  return measured;
}

}  // namespace dictstorm
