#pragma once

#include "dictstorm/commands/context.h"
#include "dictstorm/report/document.h"

namespace dictstorm {

struct StatusSpec {
  std::string dataset;  ///< Empty for all.
  bool verify = false;
  bool footprint = false;
};

struct Status {
  Sections document;
  bool intact = true;  ///< False if verifying found something missing.
  Result result;       ///< Of the last dataset shown; its measures hold the counts and the footprint.
};

Status dataset_status(const Context& context, const StatusSpec& spec);

}  // namespace dictstorm
