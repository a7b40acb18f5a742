#pragma once

#include <toml++/toml.h>
#include <set>

#include "dictstorm/base/lists.h"
#include "dictstorm/base/text.h"
#include "dictstorm/commands/option.h"

namespace dictstorm {

/// Sets options from TOML, and gives every complaint its line. Keys may have any letter case, and `_` or `-`.
class TomlReader {
 public:
  explicit TomlReader(std::string label) : label_(std::move(label)) {}

  /// `FILE: line 7`
  std::string place_of(const toml::node& node) const {
    return fmt::format("{}: line {}", label_, std::max(node.source().begin.line, 1U));
  }

  /// Gives any complaint of `body` the node's line, unless it has one.
  void at(const toml::node& node, const std::function<void()>& body) const {
    try {
      body();
    } catch (const Error& error) {
      if (std::string_view(error.what()).starts_with(label_ + ": line ")) throw;
      throw usage_error("{}: {}", place_of(node), error.what());
    }
  }

  static const toml::node* find(const toml::table& table, std::string_view name) {
    for (const auto& [key, node] : table) {
      if (key_name(key) == name) return &node;
    }
    return nullptr;
  }

  static std::string text_of(const toml::node& node) {
    if (node.is_string()) return node.as_string()->get();
    if (node.is_boolean()) return node.as_boolean()->get() ? "true" : "false";
    if (node.is_integer()) return std::to_string(node.as_integer()->get());
    if (!node.is_floating_point()) throw usage_error("expected text, a number, or true or false");
    std::string digits = fmt::format("{:.12f}", node.as_floating_point()->get());
    digits.erase(digits.find_last_not_of('0') + 1);
    return digits.ends_with('.') ? digits.substr(0, digits.size() - 1) : digits;
  }

  /// Null if the key is absent.
  const toml::table* table_in(const toml::table& table, std::string_view name) const {
    const toml::node* node = find(table, name);
    if (node != nullptr && !node->is_table())
      throw usage_error("{0}: {1} should be a table, as in [{1}]", place_of(*node), name);
    return node != nullptr ? node->as_table() : nullptr;
  }

  std::vector<const toml::table*> tables_in(const toml::table& table, std::string_view name) const {
    std::vector<const toml::table*> tables;
    const toml::node* node = find(table, name);
    if (node == nullptr) return tables;
    if (!node->is_array_of_tables()) throw usage_error("{0}: write each {1} under [[{1}]]", place_of(*node), name);
    if (node->as_array()->size() > kMostItems)
      throw usage_error("{}: the limit is {} of [[{}]]", place_of(*node), kMostItems, name);
    for (const toml::node& item : *node->as_array()) tables.push_back(item.as_table());
    return tables;
  }

  /// Sets the options that the table names. Its other keys must be among `others`.
  void apply(const toml::table& table, const Options& options, std::vector<std::string> others = {}) const {
    std::set<std::string> seen;
    for (const auto& entry : table) {
      const std::string name = key_name(entry.first);
      const auto option = std::ranges::find(options, name, &Option::name);
      at(entry.second, [&] {
        if (!seen.insert(name).second) throw usage_error("{} is given twice", name);
        if (includes(others, name)) return;
        if (option != options.end()) {
          with_place(name, [&] { set(*option, entry.second); });
          return;
        }
        std::set<std::string> known(others.begin(), others.end());
        for (const Option& each : options) known.insert(each.name);
        throw usage_error(
            "'{}' is not one of {}{}", entry.first.str(), fmt::join(known, ", "),
            known.contains("settings") ? "\n  A variable of the server goes in settings = { NAME = VALUE }." : "");
      });
    }
  }

 private:
  static constexpr std::size_t kMostItems = 100;

  static std::string key_name(const toml::key& key) { return replace_all(to_lower(key.str()), "_", "-"); }

  static void set(const Option& option, const toml::node& node) {
    if (node.is_floating_point() && option.value == "TEXT")
      throw usage_error("put it in quotes, or 8.10 would be read as 8.1");
    if (!node.is_array() || !option.repeats) {
      option.set(text_of(node));
      return;
    }
    for (const toml::node& item : *node.as_array()) option.set(text_of(item));
  }

  std::string label_;
};

}  // namespace dictstorm
