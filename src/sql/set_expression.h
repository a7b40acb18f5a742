#pragma once

#include <functional>

#include "dictstorm/sql/sql_script.h"

namespace dictstorm {

/// What an expression in a SET statement comes to.
struct SetValue {
  enum class Kind : std::uint8_t { text, null, unknown };

  Kind kind = Kind::unknown;
  std::string text;

  static SetValue of(std::string text) { return {Kind::text, std::move(text)}; }
};

struct Variable {
  std::string name;
  bool user = false;
  bool global = false;
  std::size_t end = 0;  ///< The index just past it.
};

Variable variable_at(const Tokens& tokens, std::size_t index);

/// Works out the tokens from `from` on, as far as they are literals, variables, and the few functions with which dumps
/// save, change and restore a setting.
SetValue evaluate(const Tokens& tokens, std::size_t from, const std::function<SetValue(const Variable&)>& value_of);

}  // namespace dictstorm
