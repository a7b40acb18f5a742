#pragma once

#include <string>
#include <vector>

#include "dictstorm/base/file.h"
#include "dictstorm/load/user_statement.h"

namespace dictstorm {

/// A script's file, read once. What it says can depend on the server's version.
struct ScriptSource {
  fs::path file;
  std::string text;
  double weight = 1;

  /// Its figures go under this.
  std::string name() const { return file.stem(); }

  /// Differs if its text does.
  std::string identity() const { return fmt::format("{:016x}", fingerprint(text)); }
};

/// Reads `FILE` or `FILE@WEIGHT`, which starts at `folder` unless it is absolute, and checks it as far as no server is
/// needed.
ScriptSource read_script(std::string_view file_and_weight, const fs::path& folder = {});

/// The statements of one request.
struct Script {
  struct Statement {
    std::uint64_t line = 0;
    std::string text;
    UserStatement sql;
  };

  std::string name;
  std::string file_name;
  std::vector<Statement> statements;
  bool needs_key = false;
  bool locks_tables = false;

  /// `checkout.sql, line 4`
  std::string place_of(std::size_t statement) const {
    return fmt::format("{}, line {}", file_name, statements[statement].line);
  }
};

/// Throws a usage error, with the file and the line, at a mistake.
Script parse_script(const ScriptSource& source, const Dialect& dialect);

}  // namespace dictstorm
