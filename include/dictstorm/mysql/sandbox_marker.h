#pragma once

#include <optional>
#include <string>

#include "dictstorm/base/file.h"
#include "dictstorm/mysql/sandbox_settings.h"

namespace dictstorm {

/// The file that says dictstorm made a folder, and so may stop its server and delete it.
struct Marker {
  int format = 1;
  std::string mysqld;
  std::string socket;
  ServerSettings permanent_settings;
  bool initialised = false;
};

inline constexpr std::string_view kMarkerName = "dictstorm-sandbox.json";

/// Empty where the folder has no marker. Throws for one that is damaged or of a newer format.
std::optional<Marker> read_marker(const fs::path& folder);

void write_marker(const fs::path& folder, const Marker& marker);

}  // namespace dictstorm
