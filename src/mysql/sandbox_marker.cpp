#include "dictstorm/base/json_fields.h"
#include "dictstorm/mysql/sandbox.h"

namespace dictstorm {

std::optional<Marker> read_marker(const fs::path& folder) {
  const fs::path path = folder / kMarkerName;
  const auto text = try_read(path);
  if (!text && errno == EACCES) throw environment_error("cannot read {}: {}", path.string(), last_system_error());
  if (!text) return std::nullopt;
  Marker marker{.format = 0};
  try {
    decode(Json::parse(normalise_text(*text)), marker);
  } catch (const std::exception&) {
    marker.format = 0;
  }
  if (marker.format < 1) throw environment_error("{} is damaged, so this folder is left alone", path.string());
  if (marker.format > Marker{}.format)
    throw environment_error("{} was written by a newer dictstorm; use that one", path.string());
  return marker;
}

void write_marker(const fs::path& folder, const Marker& marker) {
  write_file(folder / kMarkerName, dump(encode(marker), 2) + "\n");
}

}  // namespace dictstorm
