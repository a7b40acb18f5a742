#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dictstorm/result/result.h"

// How a page says things to a reader who knows neither InnoDB nor dictstorm's keys.

namespace dictstorm {

/// Puts words in the place of keys such as `stall_max` and `dictionary-eviction`.
std::string in_words(std::string_view text);

/// `the longest stall was 1.2 s, and the limit is 500ms`
std::string in_words(const GateOutcome& gate);

/// One figure of a latency, such as `&Latency::p99`.
std::string format_ms(const std::optional<Latency>& latency, double Latency::* member);

/// A time since measurement began: `1:35.2`, or past an hour `1:01:35.2`. report.js writes them the same way.
std::string format_offset(double seconds);

/// The clock's time when measurement began. For a result of 0.1.0 it is right only to about a second.
std::optional<double> origin_of(const Result& result);

/// `14:03:27.4 UTC`, or with `with_date` `2026-03-04 14:03:27.4 UTC`.
std::string format_clock(const Result& result, double offset_s, bool with_date = false);

/// A command line whose outputs have other names, so that running it replaces nothing.
std::string with_other_outputs(std::string_view command_line);

}  // namespace dictstorm
