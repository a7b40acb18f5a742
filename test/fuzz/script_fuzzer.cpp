#include <cstdint>
#include <cstdlib>

#include "dictstorm/load/script.h"
#include "dictstorm/load/table_set.h"

/// Any input is either refused, or gives statements whose parameters each have one value.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace dictstorm;
  ListedTables tables;
  tables.add("it's", "a`b", "id");
  Random random(1, 1);
  try {
    const Script script = parse_script({"f.sql", {reinterpret_cast<const char*>(data), size}}, {});
    for (const Script::Statement& statement : script.statements) {
      Operation operation;
      statement.sql.fill(tables, {}, 1, random, operation);
      std::string text;
      std::vector<std::string_view> values;
      operation.split_off_values(0, text, values);
      std::size_t length = text.size() - values.size();
      for (const std::string_view value : values) length += value.size();
      if (length != operation.sql.size()) std::abort();
    }
  } catch (const Error& error) {
    if (error.exit_code() != ExitCode::usage) std::abort();
  }
  return 0;
}
