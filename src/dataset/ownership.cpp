#include "dictstorm/dataset/ownership.h"

namespace dictstorm {

Ownership::Ownership(const Manifest& manifest, const ServerInfo& server)
    : ignores_case_(server.number("lower_case_table_names") > 0U),
      repeated_(manifest.shape.blueprint.repeated),
      tables_per_schema_(manifest.shape.tables),
      claimed_(manifest.progress.claimed),
      churn_prefix_(manifest.churn_prefix()) {
  for (const TableModel& table : manifest.shape.blueprint.tables) tables_.emplace(folded(table.name), tables_.size());
  for (const SchemaObject& object : manifest.shape.blueprint.others) others_.emplace(object.kind, folded(object.name));
}

std::optional<std::uint64_t> Ownership::claimed_table(std::uint64_t schema, const SchemaObject& object) const {
  if (object.kind != ObjectKind::table) return std::nullopt;
  const auto table = repeated_ ? index_in_name(object.name, "t") : lookup(tables_, folded(object.name));
  return table && *table < tables_per_schema_ && schema * tables_per_schema_ + *table < claimed_ ? table : std::nullopt;
}

bool Ownership::is_template_object(const SchemaObject& object) const {
  return others_.contains({object.kind, folded(object.name)});
}

bool Ownership::is_churn(const SchemaObject& object) const {
  return object.kind == ObjectKind::table && object.name.starts_with(churn_prefix_);
}

std::string describe(const std::string& schema, const SchemaObject& object) {
  return fmt::format("{} {}.{}", names_of(object.kind)[object.kind], schema, object.name);
}

std::string drop_object_sql(const std::string& schema, const SchemaObject& object) {
  return fmt::format("DROP {} IF EXISTS {}.{}", to_upper(names_of(object.kind)[object.kind]), schema,
                     quote_identifier(object.name));
}

}  // namespace dictstorm
