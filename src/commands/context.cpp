#include "dictstorm/commands/context.h"

#include "dictstorm/load/jobs.h"
#include "dictstorm/mysql/grants.h"
#include "dictstorm/probe/instrumentation.h"
#include "dictstorm/schema/shape.h"

namespace dictstorm {

Option dataset_option(std::string& name) {
  return {"dataset", "NAME", "The dataset's name (default storm)", [&name](std::string_view text) {
            check_dataset_name(text);
            name = text;
          }};
}

Option pattern_option(std::string help, std::string& pattern) {
  return {"existing", "PATTERN", std::move(help), [&pattern](std::string_view text) {
            if (text.empty()) throw usage_error("the pattern is empty; '%' matches every schema");
            pattern = text;
          }};
}

void clear_leftovers(const Context& context) {
  std::optional<Connection> connection;
  try {
    connection.emplace(context.target, context.stop);
  } catch (const SqlError&) {
    return;
  }
  end_abandoned_sweeps(*connection);
  connection.reset();
  restore_abandoned_settings(context.target, context.stop);
}

}  // namespace dictstorm
