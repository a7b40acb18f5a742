#pragma once

#include <string>

#include "dictstorm/report/document.h"
#include "dictstorm/result/comparison.h"

namespace dictstorm {

inline constexpr std::string_view kFloorExplained =
    "An interval comes from the data's own spread. A floor is assumed, not measured: whole runs differ by more than "
    "their "
    "seconds show, so the spread is taken as at least 6% for the rate, and likewise for the others. The verdict goes "
    "by the floor.";

/// `-31% (-34% to -28%; floor: -42% to -18%)`
std::string describe_change(const MetricChange& change);

/// `worse (rate, p99)`
std::string describe_verdict(const Comparison& comparison);

/// What the two sides of a comparison are called.
struct Sides {
  std::string base = "base";
  std::string next = "new";
};

/// Which side is better, by how much and how surely. The first sentence is the headline.
std::vector<std::string> comparison_sentences(const Comparison& comparison, const Sides& sides);

/// The metrics, and the settings that differ.
Document comparison_tables(const Comparison& comparison, const Sides& sides);

Document describe(const Comparison& comparison);

/// For each file, the shortest end of its path that no other has.
std::vector<std::string> short_unique_names(const std::vector<std::string>& files);

}  // namespace dictstorm
