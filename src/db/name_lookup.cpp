#include "dictstorm/db/name_lookup.h"

#include <algorithm>

namespace dictstorm {

NameLookup::NameLookup(Connection& connection)
    : collation_(connection.value("SELECT COLLATION(table_name) FROM information_schema.tables WHERE table_schema = "
                                  "'information_schema' AND table_name = 'TABLES'")) {}

std::string NameLookup::select(std::string_view fields, std::string_view view, std::string_view column,
                               std::span<const std::string> names) const {
  std::vector<std::string> quoted(names.size());
  std::ranges::transform(names, quoted.begin(), quote_string);
  // Otherwise the server may take the caller's conditions for selective, and start from a scan of all its indexes.
  const std::string head =
      fmt::format("SELECT /*+ SET_VAR(optimizer_switch='condition_fanout_filter=off') */ {} FROM", fields);
  if (names.size() == 1) return fmt::format("{} information_schema.{} WHERE {} = {}", head, view, column, quoted[0]);
  return fmt::format(
      "{} (SELECT {} AS name UNION ALL SELECT {}) wanted STRAIGHT_JOIN information_schema.{} WHERE {} = "
      "CONVERT(wanted.name USING utf8) COLLATE {}",
      head, quoted[0], fmt::join(std::span(quoted).subspan(1), " UNION ALL SELECT "), view, column,
      quote_identifier(collation_));
}

}  // namespace dictstorm
