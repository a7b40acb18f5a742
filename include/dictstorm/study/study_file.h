#pragma once

#include <string>
#include <string_view>

#include "dictstorm/base/embedded.h"
#include "dictstorm/study/study.h"

namespace dictstorm {

EmbeddedFiles built_in_studies();

struct StudySource {
  std::string name;
  std::string label;  ///< What messages call it.
  std::string text;
  fs::path folder;  ///< Relative paths in it start here.
};

/// A built-in study's name, or a file's path.
StudySource find_study(const std::string& name_or_path);

/// Checks everything, and throws a usage error with the line of the first mistake.
Study parse_study(const StudySource& source, const StudyOverrides& overrides);

}  // namespace dictstorm
