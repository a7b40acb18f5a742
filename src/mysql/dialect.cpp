#include "dictstorm/mysql/dialect.h"

#include "dictstorm/base/text.h"

namespace dictstorm {

unsigned version_number(std::string_view version) {
  const auto parts = split(version, '.');
  unsigned number = 0;
  for (std::size_t index = 0; index < 3; ++index) {
    number = number * 100 + (index < parts.size() ? leading_number<unsigned>(parts[index]).value_or(0) : 0);
  }
  return number;
}

Dialect dialect_of(std::string_view version) { return {version_number(version), contains(version, "MariaDB")}; }

}  // namespace dictstorm
