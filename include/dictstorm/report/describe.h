#pragma once

#include "dictstorm/report/document.h"
#include "dictstorm/result/comparison.h"
#include "dictstorm/result/json.h"

namespace dictstorm {

// From results to a document.

struct NamedResult {
  std::string name;
  const Result* result = nullptr;

  // Where a page has several results:
  std::string group;                  ///< The charts of a group are laid over each other.
  std::optional<std::size_t> series;  ///< Repeats of one thing have the same number, and so the same colour.
};

Document describe(const Result& result);
/// Its answer lists the results that failed a check.
Document describe(const std::vector<NamedResult>& results);

/// `-31% (-42% to -18%)`
std::string describe_change(const MetricChange& change);

/// `worse (rate, p99)`
std::string describe_verdict(const Comparison& comparison);

/// What the two sides of a comparison are called.
struct Sides {
  std::string base = "base";
  std::string next = "new";
};

/// For each file, the shortest end of its path that no other has.
std::vector<std::string> short_unique_names(const std::vector<std::string>& files);

/// Says which side is better. `results` are those of both sides.
Document describe(const Comparison& comparison, const Sides& sides, const std::vector<NamedResult>& results);

/// What `explain` says of saved status output.
Sections describe(const std::vector<SavedSnapshot>& snapshots);

// These are for commands that add sections of their own.
Sentences headroom_sentences(const Result& result);
Section outlook_section(const Result& result);
Section growth_section(const Result& result);
Section warnings_section(const Result& result);

/// A suite for each result, with a case for its completion and one for each gate.
std::string to_junit(const std::vector<NamedResult>& results);

/// A candidate's server options, as lines of an option file.
std::vector<std::string> option_lines(const Candidate& candidate);

}  // namespace dictstorm
