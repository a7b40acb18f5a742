#pragma once

#include <string>
#include <vector>

#include "dictstorm/result/result.h"

namespace dictstorm {

/// What happened, why, and what cures it, in plain sentences. The first is the headline.
std::vector<std::string> verdict(const Result& result);

enum class Tone : std::uint8_t { good, bad, unsure };
constexpr auto names_of(Tone) { return EnumNames<Tone, 3>{{"good", "bad", "unsure"}}; }

/// Whether the headline is good, bad or uncertain.
Tone tone_of(const Result& result);

/// Where a stall's CPU time went, if it was profiled: `82% in a < b < c`.
std::optional<std::string> hottest_path(const Stall& stall);

}  // namespace dictstorm
