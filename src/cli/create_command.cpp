#include "dictstorm/base/log.h"
#include "dictstorm/base/stop.h"
#include "dictstorm/cli/measuring_command.h"
#include "dictstorm/commands/create.h"

namespace dictstorm {

Command create_command() {
  const auto flags = std::make_shared<MeasuringFlags<CreateSpec>>();
  flags->loads_the_server = true;
  return {"create",
          "Create, continue or grow a dataset",
          "create -S /tmp/box/mysql.sock --schemas 30 --tables 1000",
          "",
          flags->options(create_options(flags->spec)),
          [flags](const Invocation& invocation) {
            const ShapeRequest request = [&] {
              const NothingToCleanUp reading_the_template(invocation.stop);
              return ShapeRequest(flags->spec.shape);
            }();
            return flags->run(invocation, [&](const Context& context) {
              return create_dataset(context, flags->spec, request, flags->outputs.journal());
            });
          }};
}

}  // namespace dictstorm
