#include "dictstorm/commands/context.h"

#include "dictstorm/plan/shape.h"

namespace dictstorm {

Option dataset_option(std::string& name) {
  return {"dataset", "NAME", "The dataset's name (default storm)", [&name](std::string_view text) {
            check_dataset_name(text);
            name = text;
          }};
}

Contact::Contact(const Context& context) : connection(context.target, context.stop) {
  prepare_session(connection);
  server = read_server_info(connection);
}

}  // namespace dictstorm
