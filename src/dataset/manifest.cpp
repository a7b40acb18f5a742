#include "dictstorm/dataset/manifest.h"

#include "dictstorm/base/json_fields.h"

namespace dictstorm {

FIELDS(Column, KEY(name), KEY(type), KEY(size), KEY(in_key), KEY(auto_increment), KEY(skipped), KEY(values),
       KEY(prefix), KEY(suffix), KEY(terse), KEY(fixed), KEY(parent_rows), KEY(parent_choice), KEY(repeats));
FIELDS(TableModel, KEY(name), KEY(select_list), KEY(columns), KEY(fillable), KEY(has_triggers), KEY(fallback),
       KEY(innodb), KEY(column_count), KEY(indexes), KEY(partitions), KEY(fulltext_indexes), KEY(has_unique_values),
       KEY(most_rows), KEY(unwritable), KEY(altered), KEY(signature));
FIELDS(SchemaObject, KEY(kind), KEY(name));
FIELDS(Step, KEY(sql), KEY(session), KEY(line), KEY(object), KEY(passing), KEY(lane));
FIELDS(Blueprint, KEY(repeated), KEY(source), KEY(fingerprint), KEY(schema_options), KEY(steps), KEY(tables),
       KEY(others), KEY(has_foreign_keys), KEY(columns_known), KEY(constraints_known), KEY(schema_line));
FIELDS(Shape, KEY(name), KEY(schemas), KEY(tables), KEY(layout), KEY(schemas_per_tablespace), KEY(rows),
       KEY(fill_tables_with_triggers), KEY(blueprint), KEY(dense));
FIELDS(DropPass, KEY(done), KEY(kept));
FIELDS(Progress, KEY(claimed), KEY(created), KEY(proven), KEY(dropping), KEY(tables), KEY(schemas), KEY(tablespaces),
       KEY(strangers), KEY(dropping_since));

DatasetSummary summarise(const Shape& shape) {
  const Blueprint& blueprint = shape.blueprint;
  return {shape.name,
          shape.schemas,
          shape.total_tables(),
          std::string(names_of(shape.layout)[shape.layout]),
          blueprint.repeated ? blueprint.source : "template " + blueprint.source,
          shape.rows,
          blueprint.has_foreign_keys};
}

std::string to_json(const Shape& shape) { return dump(encode(shape)); }

std::string to_json(const Progress& progress) { return dump(encode(progress)); }

Manifest manifest_from_json(std::string_view shape, std::string_view progress, std::string token) {
  Manifest manifest{.token = std::move(token)};
  decode(Json::parse(shape), manifest.shape);
  decode(Json::parse(progress), manifest.progress);
  const Shape& read = manifest.shape;
  const std::uint64_t models = read.blueprint.repeated ? 1 : read.tables;
  if (read.tables == 0 || read.schemas == 0 || read.schemas > kMostTables / read.tables ||
      read.schemas_per_tablespace == 0 || read.blueprint.tables.size() != models || read.blueprint.steps.empty() ||
      manifest.token.empty() || manifest.progress.claimed > read.total_tables() ||
      manifest.progress.created > manifest.progress.claimed) {
    throw std::invalid_argument("its counts contradict each other");
  }
  return manifest;
}

}  // namespace dictstorm
