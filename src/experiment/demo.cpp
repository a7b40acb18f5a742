#include "dictstorm/base/log.h"
#include "dictstorm/base/units.h"
#include "experiment/runner.h"

namespace dictstorm {
namespace {

struct DemoCommand {
  fs::path mysqld;
  std::uint64_t schemas = 30;
  std::uint64_t tables = 1000;
  Duration time = 100s;
  Outputs outputs{.out = "dictstorm-demo.json", .html = "dictstorm-demo.html"};

  Options options() {
    const Options own{
        path_option("mysqld", "FILE", "The server program (default: the first on PATH or in the usual places)", mysqld),
        count_option("schemas", "How many schemas", schemas, 1, 1'000'000),
        count_option("tables", "How many tables in each schema", tables, 1, 1'000'000),
        duration_option("time", "How long to run", time, 1s), out_option(outputs)};
    return own + report_options(outputs);
  }

  /// Creates a dataset on a sandbox, and reads from it uniformly. Only the result outlasts the call.
  Measured measure(const Invocation& invocation) const {
    const Installation installation = find_installation(mysqld);
    const Dialect dialect = installation.dialect();
    log_info("1/3 starting a sandbox ({}) in {}", installation.version, fs::temp_directory_path().string());
    Runner runner({.profile = Profile::bulk, .mysqld = installation.mysqld}, {.kept_log = "dictstorm-demo-mysqld.log"},
                  invocation.stop);
    log_info("2/3 creating {}", count_of(schemas * tables, "table"));
    const Layout layout = dialect.has_general_tablespaces() ? Layout::general : Layout::file_per_table;
    try {
      runner.build({.shape = {.shape = {.schemas = schemas, .tables = tables, .layout = layout}}});
    } catch (const Error& error) {
      // The advice to run the command again does not hold for a server that is about to be removed.
      throw runner.sandbox().value().process() ? Error(error.exit_code(), first_line_of(error)) : error;
    }
    log_info("3/3 reading from them uniformly; InnoDB evicts from its dictionary cache every {} s",
             dialect.eviction_period_s());
    runner.context().quiet = false;
    runner.context().journal = outputs.journal();
    return runner.take({.run = {.replay = {.time = time}, .sampling = {.instrument = true}}});
  }

  ExitCode run(const Invocation& invocation) const {
    outputs.check_paths();
    Measured measured = measure(invocation);
    measured.result.command_line = invocation.command_line;
    apply_gates(outputs.gates, measured.result);
    FinalReport report = final_report_of(measured);
    report.closing_text = fmt::format("\nThe server and its tables are gone. The result is {}, and the report {}.\n",
                                      outputs.out.string(), outputs.html.string());
    return write_reports(report, outputs);
  }
};

}  // namespace

Command demo_command() {
  return make_command<DemoCommand>(
      {"demo", "Reproduce the DICT_SYS stall on a sandbox, in about three minutes", "demo"});
}

}  // namespace dictstorm
