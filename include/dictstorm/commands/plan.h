#pragma once

#include <optional>

#include "dictstorm/mysql/server_info.h"
#include "dictstorm/report/document.h"
#include "dictstorm/schema/shape.h"

namespace dictstorm {

/// Estimates and advice for a shape. Without a server, they are for MySQL 8.4's defaults.
Sections plan_document(const Shape& shape, const std::optional<ServerInfo>& known);

/// The short form, before `create` starts.
void log_preflight(const Shape& shape, const ServerInfo& server);

/// Streams the statements to stdout.
void print_script(const Shape& shape);

}  // namespace dictstorm
