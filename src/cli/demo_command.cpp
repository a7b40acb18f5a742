#include "dictstorm/cli/command.h"
#include "dictstorm/commands/demo.h"

namespace dictstorm {

Command demo_command() {
  struct Flags {
    DemoSpec spec;
    Delivery delivery{.out = "dictstorm-demo.json", .html = "dictstorm-demo.html"};
  };
  const auto flags = std::make_shared<Flags>();
  return {"demo",
          "Reproduce the DICT_SYS stall on a throw-away server, in about three minutes",
          "demo",
          "",
          demo_options(flags->spec) + Options{out_option(flags->delivery)} + report_options(flags->delivery),
          [flags](const Invocation& invocation) {
            const Delivery& delivery = flags->delivery;
            delivery.check_paths();
            Measured measured = run_demo(flags->spec, delivery.journal(), invocation.command_line, invocation.stop);
            apply_gates(delivery.gates, measured.result);
            Publication publication = publication_of(measured);
            publication.last_words =
                fmt::format("\nThe server and its tables are gone. The result is {}, and the report {}.\n",
                            delivery.out.string(), delivery.html.string());
            return publish(publication, delivery);
          }};
}

}  // namespace dictstorm
