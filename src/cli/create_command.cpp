#include "dictstorm/base/log.h"
#include "dictstorm/base/stop.h"
#include "dictstorm/cli/measuring_command.h"
#include "dictstorm/commands/create.h"

namespace dictstorm {

namespace {

/// A `create` that finds its work done has measured nothing, and must not replace what the first one measured.
void keep_earlier_outputs(Delivery& delivery) {
  for (fs::path* path : {&delivery.out, &delivery.html, &delivery.markdown}) {
    if (std::error_code absent; !fs::is_regular_file(*path, absent) || fs::is_empty(*path) || is_special(*path))
      continue;
    log_info("nothing was measured, so {} is left as it is", path->string());
    path->clear();
  }
}

}  // namespace

Command create_command() {
  const auto flags = std::make_shared<MeasuringFlags<CreateSpec>>();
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
              Measured measured = create_dataset(context, flags->spec, request, flags->delivery.journal());
              if (!measured.result.totals.per_second) keep_earlier_outputs(flags->delivery);
              return measured;
            });
          }};
}

}  // namespace dictstorm
