#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "dictstorm/mysql/connection.h"

namespace dictstorm {

/// A session's privileges on whole schemas, from SHOW GRANTS. If in doubt, a privilege counts as missing.
class Grants {
 public:
  /// With partial revokes on, the server takes `_` and `%` in a schema's name literally.
  Grants(const std::vector<std::string>& lines, bool partial_revokes);

  bool allows(std::string_view privilege, std::string_view schema) const;

  /// For a privilege that is granted ON *.*, and revoked from no schema.
  bool allows_everywhere(std::string_view privilege) const;

 private:
  struct Line {
    bool revoke = false;
    bool global = false;
    std::string pattern;
    std::vector<std::string> privileges;
    std::string grantee;

    bool names(std::string_view privilege) const;
  };

  std::vector<Line> lines_;
  bool partial_revokes_;
};

Grants read_grants(Connection& connection, bool partial_revokes);

/// The ON clause of a GRANT that covers the schemas whose names start with `prefix`, with a reason if it has to be
/// wider.
std::string grant_scope(std::string_view prefix, bool partial_revokes);

}  // namespace dictstorm
