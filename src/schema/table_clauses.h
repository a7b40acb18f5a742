#pragma once

#include <cstddef>

#include "dictstorm/schema/blueprint.h"
#include "dictstorm/schema/sql_script.h"

namespace dictstorm {

/// Checks the rest of a CREATE TABLE, ALTER TABLE or CREATE INDEX, from just past the table's name. Refuses clauses
/// that reach outside the schema, removes TABLESPACE clauses, and notes in `model` what bears on layout and size.
void check_table_clauses(Tokens& tokens, std::size_t from, TableModel& model);

/// Refuses an engine that can reach outside the dataset, or of which dictstorm knows nothing.
void require_safe_engine(std::string_view name, std::uint64_t line);

/// The index just past the parenthesis that closes the one at `open`.
std::size_t past_parentheses(const Tokens& tokens, std::size_t open);

/// The TABLESPACE clause that a table's CREATE statement gets.
std::string placement_clause(const TableModel& model, Dialect dialect);

}  // namespace dictstorm
