#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dictstorm/dataset/manifest.h"
#include "dictstorm/db/server_info.h"

namespace dictstorm {

/// The one table in the schema `NAME_manifest`.
inline constexpr std::string_view kManifestTable = "dictstorm_manifest";

std::string manifest_schema(const std::string& dataset);

/// Empty if there is no such dataset. Throws for a manifest that is damaged or of a newer format.
std::optional<Manifest> load_manifest(Connection& connection, const std::string& dataset);

/// Throws, naming the datasets that do exist, if this one does not.
Manifest require_manifest(Connection& connection, const std::string& dataset);

std::string how_to_make_a_dataset(const Connection& connection, const std::string& dataset);

std::vector<std::string> list_datasets(Connection& connection);

/// Whether the manifest's schema is there without a manifest, as a kill in the first or last moments leaves it.
bool has_manifest_remnant(Connection& connection, const std::string& dataset);

/// Throws if someone else's schema has the manifest's name.
void create_manifest(Connection& connection, const ServerInfo& server, const Manifest& manifest);

void save_shape(Connection& connection, const Shape& shape);
void save_progress(Connection& connection, const Manifest& manifest);
void drop_manifest(Connection& connection, const ServerInfo& server, const std::string& dataset);

}  // namespace dictstorm
