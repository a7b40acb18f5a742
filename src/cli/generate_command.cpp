#include "dictstorm/base/log.h"
#include "dictstorm/cli/manual.h"

namespace dictstorm {

Command generate_command(std::vector<Command> (*commands)()) {
  return {"generate",
          "Print the man page, shell completion or the option reference",
          "generate bash",
          "man|bash|zsh|markdown",
          {},
          [commands](const Invocation& invocation) {
            constexpr std::string_view kUsage = "generate man|bash|zsh|markdown";
            require_operands(invocation, 1, 1, kUsage);
            for (const auto& [name, generate] : {std::pair{"man", &man_page},
                                                 {"bash", &bash_completion},
                                                 {"zsh", &zsh_completion},
                                                 {"markdown", &options_reference}}) {
              if (invocation.operands.front() != name) continue;
              print_output(generate(commands()));
              return ExitCode::done;
            }
            throw usage_error("expected: dictstorm {}", kUsage);
          },
          /*needs_no_clean_up=*/true};
}

}  // namespace dictstorm
