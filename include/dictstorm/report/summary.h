#pragma once

#include <string>

#include "dictstorm/report/document.h"
#include "dictstorm/result/result.h"

namespace dictstorm {

/// The command, the dataset and the server in one line.
std::string title_of(const Result& result);

Section totals_section(const Result& result);
Section kinds_section(const Result& result);
Document statement_sections(const Result& result);
Section warnings_section(const Result& result);
Section gates_section(const Result& result);

/// The longest `most` stalls, in time order.
std::vector<const Stall*> longest_stalls(const Result& result, std::size_t most);
Section stalls_section(const Result& result, std::size_t most);

/// `1.2 s`, `about 1.2 s` or `at least 1.2 s`.
std::string length_of(const Stall& stall);

/// Leaves out sections with nothing in them.
Document without_empty(Document document);

/// What a command prints when it ends.
Document summary(const Result& result);

}  // namespace dictstorm
