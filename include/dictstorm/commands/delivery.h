#pragma once

#include <optional>
#include <vector>

#include "dictstorm/analysis/gates.h"
#include "dictstorm/commands/option.h"
#include "dictstorm/report/document.h"

namespace dictstorm {

/// Where a command's findings go, and what makes it fail.
struct Delivery {
  fs::path out;
  fs::path html;
  fs::path junit;
  fs::path markdown;
  std::vector<Gate> gates;

  /// Fails before the work rather than after it, and where an output would replace another or one of `inputs`.
  void check_paths(const std::vector<std::string>& inputs = {}) const;
};

/// --html, --junit, --markdown and --fail-if.
Options report_options(Delivery& delivery);
Option out_option(Delivery& delivery);

/// A command that measures gives its result even when it fails part-way.
struct Measured {
  Result result;
  std::optional<Error> failure;
};

/// Adds the gates' outcomes to the result.
void apply_gates(const std::vector<Gate>& gates, Result& result);

/// Logs each failed gate, after `label`, and returns whether there was any.
bool log_failed_gates(const Result& result, std::string_view label = {});

/// Writes the files, prints the summary, and then throws the failure if there is one.
ExitCode deliver(Measured measured, const Delivery& delivery);

}  // namespace dictstorm
