#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dictstorm/plan/shape.h"
#include "dictstorm/result/result.h"

namespace dictstorm {

inline constexpr int kManifestFormat = 1;

/// One of the three passes of `drop`.
struct DropPass {
  std::uint64_t done = 0;
  std::vector<std::uint64_t> kept;  ///< Below `done`, and still there.
};

/// Tables are counted in dataset order.
struct Progress {
  /// Recorded before any DDL: these tables, and their schemas and tablespaces, are ours. A name beyond is not.
  std::uint64_t claimed = 0;
  std::uint64_t created = 0;  ///< All of these exist.
  bool proven = false;        ///< The blueprint has worked on this server.
  bool dropping = false;
  DropPass tables;
  DropPass schemas;
  DropPass tablespaces;
  std::vector<std::uint64_t> strangers;  ///< Claimed names that someone else's table had when `drop` began.
  std::uint64_t dropping_since = 0;      ///< By the server's clock. A table that is made later is not ours.
};

/// A dataset's record on the server, and so what dictstorm owns.
struct Manifest {
  Shape shape;
  Progress progress;
  std::string token;  ///< Random. Tables that a run makes carry it in their names.

  bool complete() const { return !progress.dropping && progress.created == shape.total_tables(); }
  std::uint64_t claimed_schemas() const { return shape.schemas_holding(progress.claimed); }
  std::string churn_prefix() const { return "churn_" + token + "_"; }
};

DatasetSummary summarise(const Shape& shape);

std::string to_json(const Shape& shape);
std::string to_json(const Progress& progress);
Manifest manifest_from_json(std::string_view shape, std::string_view progress, std::string token);

}  // namespace dictstorm
