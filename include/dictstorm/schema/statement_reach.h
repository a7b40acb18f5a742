#pragma once

#include <set>

#include "dictstorm/schema/sql_script.h"

namespace dictstorm {

/// A name as SQL has it. The qualifier can be a schema, a table or an alias, or is empty.
struct QualifiedName {
  std::string qualifier;
  std::string name;

  auto operator<=>(const QualifiedName&) const = default;
};

/// What SQL can touch, as far as its own text says. Only kinds of statement and functions that are listed here count as
/// known, so a kind that nobody thought of is refused.
struct Reach {
  std::string unknown;  ///< The first thing in it that is not known to stay within tables, such as `FLUSH`.
  std::string write;    ///< The first word of its first statement that writes. Empty if it only reads.
  std::set<QualifiedName> names;
  std::set<QualifiedName> written;  ///< Those in the parts that say what is changed.
  std::set<QualifiedName> calls;    ///< Procedures, and functions that are not built in.
};

/// Of one statement, or of the body of a routine or trigger.
Reach reach_of(const Tokens& tokens);

}  // namespace dictstorm
