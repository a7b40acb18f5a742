#pragma once

#include <deque>

#include "dictstorm/schema/schema_template.h"
#include "dictstorm/schema/template_names.h"

namespace dictstorm {

/// An object from its CREATE to its DROP. A name that is created again gets a new one.
struct Definition {
  SchemaObject object;
  std::uint64_t line = 0;
  TableModel model;
  std::vector<Definition*> triggers;
  bool dropped = false;
  bool needed = false;  ///< Another object's statement relies on it, so it has to be made even if it is dropped later.

  bool is_made() const { return !dropped || needed; }
};

/// A statement that may be sent.
struct KeptStatement {
  Definition* definition = nullptr;  ///< What it makes, changes or drops. Null for the schema itself.
  Tokens tokens;
  std::string session;
  std::map<std::string, std::string> rare_settings;
  std::size_t placement_at = 0;  ///< Where a CREATE TABLE takes its TABLESPACE clause.
};

/// The tables that a statement on a table needs: the parents of its foreign keys, and the one that it is LIKE.
std::vector<std::string> tables_relied_on(const Tokens& tokens);

/// The objects that a script has made so far, and the statements that make them.
class Definitions {
 public:
  /// Tables and views share their names. In this letter case if there is one, and otherwise with `any_case` in any.
  Definition* find(ObjectKind kind, const std::string& name, bool any_case);

  Definition& add(const SchemaObject& object, std::uint64_t line);

  /// Dropping a table drops its triggers too.
  void drop(Definition& definition);
  std::vector<Definition*> alive();

  void keep(KeptStatement kept) { kept_.push_back(std::move(kept)); }

  /// Fills in the objects and the steps, and lists the statements that turned out not to be needed.
  void write_to(ParsedTemplate& parsed, TemplateNames& names, Dialect dialect);

 private:
  std::deque<Definition> all_;
  std::multimap<std::pair<ObjectKind, std::string>, Definition*> alive_;
  std::vector<KeptStatement> kept_;
};

}  // namespace dictstorm
