#include "dictstorm/workload/workload.h"

#include <algorithm>

namespace dictstorm {

void require_no_made_up_changes(const Mix& mix) {
  for (const Share& part : mix) {
    if (!type_of(part.kind).changes_data()) continue;
    throw usage_error(
        "--mix: {} never runs on tables that dictstorm did not make\n  To write to them, give your own --sql and "
        "--allow-writes.",
        type_of(part.kind).name);
  }
}

Workload::Workload(std::shared_ptr<const TableSet> tables, WorkloadSpec spec, Shape shape, std::string churn_prefix)
    : shape_(std::move(shape)),
      tables_(tables ? std::move(tables) : std::make_shared<DatasetTables>(shape_)),
      spec_(std::move(spec)),
      statements_(spec_.sql.begin(), spec_.sql.end()),
      picker_(spec_.pattern, spec_.skew == Skew::tenants ? tables_->schemas() : tables_->size()),
      churn_prefix_(std::move(churn_prefix)) {
  if (spec_.mix.empty()) spec_.mix = {{spec_.sql.empty() ? Kind::read : Kind::sql}};
}

Workload Workload::over_listed(std::shared_ptr<const TableSet> tables, WorkloadSpec spec) {
  require_no_made_up_changes(spec.mix);
  return {std::move(tables), std::move(spec), {}, {}};
}

Workload::Workload(Shape shape, WorkloadSpec spec, std::string churn_prefix)
    : Workload(nullptr, std::move(spec), std::move(shape), std::move(churn_prefix)) {
  const Blueprint& blueprint = shape_.blueprint;
  for (std::uint64_t table = 0; table < blueprint.tables.size(); ++table) {
    const TableModel& model = blueprint.tables[table];
    if (model.fillable && (!model.has_triggers || spec_.write_triggers)) writable_.push_back(table);
  }
  if (writable_.empty() && has(&OperationType::writes_rows)) {
    throw usage_error(
        "--mix: no table of this dataset can be written to. Each has a trigger (--write-triggers allows "
        "those) or a required column of a type that dictstorm cannot fill.");
  }
}

bool Workload::includes(bool (*test)(Kind)) const { return std::ranges::any_of(spec_.mix, test, &Share::kind); }

bool Workload::has(bool OperationType::* trait, bool value) const {
  return std::ranges::any_of(spec_.mix, [&](const Share& part) { return type_of(part.kind).*trait == value; });
}

std::size_t Workload::choose(std::uint64_t operation) const {
  if (spec_.mix.size() == 1) return 0;
  double point = Random(~spec_.pattern.seed, operation).unit();
  for (std::size_t part = 0; part + 1 < spec_.mix.size(); ++part) {
    point -= spec_.mix[part].share;
    if (point < 0) return part;
  }
  return spec_.mix.size() - 1;
}

TableId Workload::build(std::size_t part, std::uint64_t number, Operation& operation) const {
  Draw draw{*this, number, Random(spec_.pattern.seed + (std::uint64_t{part} << 56), number)};
  const std::uint64_t picked = picker_.pick(number, draw.random);
  draw.table = spec_.skew == Skew::tenants ? TableId{picked, draw.random.below(tables_->tables_in(picked))}
                                           : tables_->table_at(picked);
  draw.row = 1 + draw.random.below(shape_.rows);
  const OperationType& type = type_of(spec_.mix[part].kind);
  if (type.writes_rows && !shape_.blueprint.repeated) draw.table.table = writable_[draw.table.table % writable_.size()];
  operation.clear();
  type.build(draw, operation);
  return draw.table;
}

std::uint64_t Workload::render(std::size_t part, std::uint64_t operation, fmt::memory_buffer& sql) const {
  Operation built;
  const TableId table = build(part, operation, built);
  sql = std::move(built.sql);
  return tables_->index_of(table);
}

}  // namespace dictstorm
