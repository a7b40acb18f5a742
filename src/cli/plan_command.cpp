#include "dictstorm/base/log.h"
#include "dictstorm/cli/connection_flags.h"
#include "dictstorm/commands/create.h"
#include "dictstorm/commands/plan.h"

namespace dictstorm {

Command plan_command() {
  struct Flags {
    CreateSpec create;
    bool sql = false;
    ConnectionFlags connection;
  };
  const auto flags = std::make_shared<Flags>();
  return {"plan",
          "Estimate a dataset's disk, files and time; with connection options, on that server",
          "plan --schemas 40k --tables 1000",
          "",
          shape_options(flags->create.shape) +
              Options{switch_option("sql", "Print the statements instead", flags->sql)} + flags->connection.options(),
          [flags](const Invocation& invocation) {
            const ShapeRequest request(flags->create.shape);
            std::optional<Contact> contact;
            if (flags->connection.any_given(invocation) || !flags->create.shape.like.empty())
              contact.emplace(flags->connection.context(invocation));
            const auto server = contact ? std::optional(contact->server) : std::nullopt;
            const Shape shape =
                contact ? request.resolve_on(contact->connection, contact->server, true) : request.resolve({}, true);
            flags->sql ? print_script(shape, invocation.stop) : print_output(to_text(plan_document(shape, server)));
            return ExitCode::done;
          },
          /*needs_no_clean_up=*/true};
}

}  // namespace dictstorm
