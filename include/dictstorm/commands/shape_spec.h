#pragma once

#include <string>

#include "dictstorm/commands/option.h"
#include "dictstorm/plan/shape.h"

namespace dictstorm {

/// A dataset's shape as the user asks for it.
struct ShapeSpec {
  Shape shape;  ///< Without its blueprint.
  fs::path template_file;
  std::string columns;
  std::string table_options;
};

Options shape_options(ShapeSpec& spec);

/// Reads the template, once, and checks everything that needs no server.
class ShapeRequest {
 public:
  explicit ShapeRequest(ShapeSpec spec);

  /// The shape for one server. Logs what the template skips, and which tables cannot take the layout.
  Shape resolve(Dialect dialect, bool log_notes) const;

 private:
  ShapeSpec spec_;
  std::string template_bytes_;
};

}  // namespace dictstorm
