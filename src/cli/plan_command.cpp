#include "dictstorm/base/log.h"
#include "dictstorm/cli/connection_flags.h"
#include "dictstorm/commands/create.h"
#include "dictstorm/commands/outlook.h"
#include "dictstorm/commands/plan.h"
#include "dictstorm/report/describe.h"

namespace dictstorm {

Command plan_command() {
  struct Flags {
    CreateSpec create;
    bool sql = false;
    OutlookSpec outlook;
    Outputs outputs;
    ConnectionFlags connection;
  };
  const auto flags = std::make_shared<Flags>();
  return {"plan",
          "Estimate a dataset's disk, files and time, and with --rate its stalls and memory",
          "plan --schemas 40k --tables 1000 --rate 1500",
          "",
          shape_options(flags->create.shape) +
              Options{switch_option("sql", "Print the statements instead", flags->sql)} +
              outlook_options(flags->outlook) + Options{out_option(flags->outputs)} + flags->connection.options(),
          [flags](const Invocation& invocation) {
            const OutlookSpec& outlook = flags->outlook;
            if (!outlook.load.replay.rate && (outlook.cache > 0 || outlook.load.costs || outlook.closed_loop ||
                                              outlook.load.workload.pattern.distribution != Distribution::uniform))
              throw usage_error("the outlook needs --rate, the table opens a second, as in --rate 1500");
            if (flags->sql && (outlook.load.replay.rate || !flags->outputs.out.empty()))
              throw usage_error("--sql prints only the statements; leave out --rate and --out");
            ShapeRequest request(flags->create.shape);
            std::optional<ServerSession> session;
            if (flags->connection.names_a_server() || !flags->create.shape.like.empty())
              session = flags->connection.context(invocation).connect();
            flags->outputs.check_paths();
            const auto server = session ? std::optional(session->server) : std::nullopt;
            if (session) request.read_like(*session);
            const Shape shape = request.resolve(server ? server->dialect() : Dialect{}, true);
            if (flags->sql) {
              print_script(shape);
              return ExitCode::done;
            }
            Result result = plan_result(shape, server, outlook);
            result.command_line = invocation.command_line;
            Sections document = plan_document(shape, server);
            document.insert(document.begin() + 1,
                            {outlook_section(result), growth_section(result), warnings_section(result)});
            return write_reports({.document = {.sections = document}, .results = {{"plan", &result}}}, flags->outputs);
          },
          /*needs_no_clean_up=*/true};
}

}  // namespace dictstorm
