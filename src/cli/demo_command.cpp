#include "dictstorm/cli/command.h"
#include "dictstorm/commands/demo.h"

namespace dictstorm {

Command demo_command() {
  struct Flags {
    DemoSpec spec;
    Outputs outputs{.out = "dictstorm-demo.json", .html = "dictstorm-demo.html"};
  };
  const auto flags = std::make_shared<Flags>();
  return {"demo",
          "Reproduce the DICT_SYS stall on a throw-away server, in about three minutes",
          "demo",
          "",
          demo_options(flags->spec) + Options{out_option(flags->outputs)} + report_options(flags->outputs),
          [flags](const Invocation& invocation) {
            const Outputs& outputs = flags->outputs;
            outputs.check_paths();
            Measured measured = run_demo(flags->spec, outputs.journal(), invocation.command_line, invocation.stop);
            apply_gates(outputs.gates, measured.result);
            FinalReport report = final_report_of(measured);
            report.closing_text =
                fmt::format("\nThe server and its tables are gone. The result is {}, and the report {}.\n",
                            outputs.out.string(), outputs.html.string());
            return write_reports(report, outputs);
          }};
}

}  // namespace dictstorm
