#include "probe/look_alikes.h"

#include <algorithm>

#include "dictstorm/base/units.h"

namespace dictstorm {
namespace {

constexpr std::size_t kMostTablesKept = 500'000;
constexpr std::size_t kMostGroups = 20;
constexpr std::size_t kMostExamples = 3;
constexpr std::size_t kMostOddNamed = 20;

std::uint64_t fingerprint_of(const SchemaTables& tables) {
  std::string text;
  for (const auto& [name, traits] : tables)
    text += fmt::format("{}/{}/{}/{}/{}\n", name, traits.innodb, traits.in_foreign_key, traits.partitions,
                        traits.fulltext_indexes);
  return fingerprint(text);
}

/// Whether more than half of the names that either has are in both.
bool are_alike(const SchemaTables& usual, const SchemaTables& other) {
  const auto shared = static_cast<std::size_t>(
      std::ranges::count_if(other, [&](const auto& table) { return usual.contains(table.first); }));
  return 2 * shared > usual.size() + other.size() - shared;
}

std::string difference(const SchemaTables& usual, const SchemaTables& odd) {
  std::vector<std::string> missing;
  std::vector<std::string> extra;
  std::vector<std::string> changed;
  for (const auto& [name, traits] : usual) {
    const auto theirs = odd.find(name);
    if (theirs == odd.end() || theirs->second != traits) (theirs == odd.end() ? missing : changed).push_back(name);
  }
  for (const auto& [name, traits] : odd) {
    if (!usual.contains(name)) extra.push_back(name);
  }
  std::vector<std::string> parts;
  const auto tell = [&](std::string_view what, std::span<const std::string> names) {
    const std::size_t shown = std::min(names.size(), kMostExamples);
    if (shown > 0)
      parts.push_back(fmt::format("{} {}{}", what, fmt::join(names.first(shown), ", "),
                                  names.size() > shown ? fmt::format(" and {} more", names.size() - shown) : ""));
  };
  tell("lacks", missing);
  tell("also has", extra);
  tell("has another engine, partitions, foreign keys or full-text indexes on", changed);
  return fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace

void LookAlikes::add(const std::string& schema, SchemaTables tables) {
  const std::uint64_t key = fingerprint_of(tables);
  if (tables.empty() || (!variants_.contains(key) && tables_kept_ > kMostTablesKept)) return;
  Variant& variant = variants_[key];
  if (variant.schemas++ == 0) {
    tables_kept_ += tables.size();
    variant.tables = std::move(tables);
  }
  if (variant.examples.size() < kMostOddNamed) variant.examples.push_back(schema);
}

std::vector<SchemaGroup> LookAlikes::groups() const {
  std::vector<const Variant*> variants;
  variants.reserve(variants_.size());
  for (const auto& [key, variant] : variants_) variants.push_back(&variant);
  std::ranges::sort(variants, [](const Variant* left, const Variant* right) {
    return std::tie(right->schemas, left->examples) < std::tie(left->schemas, right->examples);
  });
  std::vector<const Variant*> usual;
  std::vector<SchemaGroup> groups;
  for (const Variant* variant : variants) {
    const auto like =
        std::ranges::find_if(usual, [&](const Variant* other) { return are_alike(other->tables, variant->tables); });
    if (like != usual.end()) {
      SchemaGroup& group = groups[like - usual.begin()];
      group.odd_count += variant->schemas;
      for (const std::string& schema : variant->examples) {
        if (group.odd.size() < kMostOddNamed)
          group.odd.push_back({schema, difference((*like)->tables, variant->tables)});
      }
    } else if (variant->schemas > 1 && groups.size() < kMostGroups) {
      usual.push_back(variant);
      CacheCounts counts;
      add_tables(counts, variant->tables);
      groups.push_back(
          {variant->schemas, counts.tables, counts.cache_entries, counts.never_evicted, variant->examples});
      groups.back().examples.resize(std::min(variant->examples.size(), kMostExamples));
    }
  }
  return groups;
}

}  // namespace dictstorm
