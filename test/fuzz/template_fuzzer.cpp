#include <cstdint>
#include <cstdlib>

#include "dictstorm/plan/ddl.h"
#include "dictstorm/sql/schema_template.h"

/// Any input is either refused, or gives only statements that make or alter an object in the tenant's schema.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace dictstorm;
  try {
    const Shape shape{.blueprint = parse_template({reinterpret_cast<const char*>(data), size}, "", {}).blueprint};
    for (const Step& step : shape.blueprint.steps) {
      const std::string sql = to_lower(step_sql(shape, step, 0));
      if (!(sql.starts_with("create") || sql.starts_with("alter")) || !contains(sql, " storm_1.`")) std::abort();
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
