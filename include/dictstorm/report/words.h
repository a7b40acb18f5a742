#pragma once

#include "dictstorm/report/document.h"
#include "dictstorm/result/metrics.h"

// How reports word metrics, causes, stalls and times.

namespace dictstorm {

Text text_of(const Metric& metric);
Text text_of(Cause cause);
/// `stall_max>500ms`, and on a page `longest stall over 500ms`.
Text condition_text(const std::string& condition);
/// `the longest stall came to 1.2 s, and the limit is 500ms`
std::string in_words(const GateOutcome& gate);

/// `1.2 s`, `about 1.2 s` or `at least 1.2 s`.
std::string length_of(const Stall& stall);

/// The longest `most` stalls, in time order.
std::vector<const Stall*> longest_stalls(std::span<const Stall> stalls, std::size_t most);

/// Where a stall's CPU time went, if it was profiled: `82% in a < b < c`.
std::optional<std::string> hottest_path(const Stall& stall);

/// One figure of a latency, such as `&Latency::p99`.
std::string format_ms(const std::optional<Latency>& latency, double Latency::* member);

/// A time since measurement began: `1:35.2`, or past an hour `1:01:35.2`. report.js writes them the same way.
std::string format_offset(double seconds);

/// The clock's time when measurement began. For a result of 0.1.0 it is right only to about a second.
std::optional<double> origin_of(const Result& result);

/// `14:03:27.4 UTC`, or with `with_date` `2026-03-04 14:03:27.4 UTC`.
std::string format_clock(double unix_s, bool with_date = false);

/// A command line whose outputs have other names, so that running it replaces nothing.
std::string with_other_outputs(std::string_view command_line);

}  // namespace dictstorm
