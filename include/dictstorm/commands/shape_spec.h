#pragma once

#include <string>

#include "dictstorm/commands/option.h"
#include "dictstorm/mysql/server_info.h"
#include "dictstorm/schema/shape.h"

namespace dictstorm {

/// A dataset's shape as the user asks for it.
struct ShapeSpec {
  Shape shape;  ///< Without its blueprint.
  fs::path template_file;
  std::string columns;
  std::string table_options;
  std::string like;  ///< A schema on the server, to take as the template.
  bool chose_schemas_per_tablespace = false;
};

Options shape_options(ShapeSpec& spec);

/// Reads the template, and checks the options. The template is parsed by `resolve`, because that depends on the server.
class ShapeRequest {
 public:
  explicit ShapeRequest(ShapeSpec spec);

  /// The shape for one server. Logs what the template skips, and which tables cannot take the layout.
  Shape resolve(Dialect dialect, bool log_notes) const;

  /// Reads the template of `--like` from a server, unless that has been done. It must come before `resolve`.
  void read_like(ServerSession& session);

  /// The same tables in another number and layout.
  ShapeRequest resized(const Shape& like) const;

 private:
  ShapeSpec spec_;
  std::string template_bytes_;
};

}  // namespace dictstorm
