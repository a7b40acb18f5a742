#include "dictstorm/commands/inspected_server.h"

#include <cmath>

#include "dictstorm/base/log.h"
#include "dictstorm/base/units.h"
#include "dictstorm/result/forecast.h"
#include "dictstorm/result/json.h"

namespace dictstorm {
namespace {

/// Columns and keys for a table like the mean one.
std::string columns_like(const Width& width) {
  std::string sql = width.auto_increment_share >= 0.5 ? "id INT AUTO_INCREMENT PRIMARY KEY" : "id INT PRIMARY KEY";
  const long columns = std::min(std::lround(width.columns), 1000L);
  for (long column = 1; column < columns; ++column) sql += fmt::format(", c{} INT", column);
  for (long index = 1; index < std::min({std::lround(width.indexes), columns, 64L}); ++index)
    sql += fmt::format(", KEY (c{})", index);
  return sql;
}

}  // namespace

Option InspectedServer::from_option() {
  return {"from", "INSPECT.json", "Take what no other flag gives from the server that inspect saved here",
          [this](std::string_view file) {
            file_ = file;
            const Result& result = result_.emplace(load_result(file));
            if (result.command != "inspect")
              throw usage_error("{} is the result of {}; save one with `dictstorm inspect --out FILE`", file,
                                result.command);
            if (result.inspection.inventory.value_or(Inventory{}).tables.value_or(0) == 0)
              throw usage_error("{} has no count of the tables; inspect the server again", file);
          }};
}

Options InspectedServer::options() {
  return {from_option(),
          number_option("grow", "With --from, multiply the tenants and the traffic", 0, 1e6, [this](double grow) {
            if (!result_) throw usage_error("it needs --from");
            grow_ = grow;
          })};
}

std::optional<Scenario> InspectedServer::scenario() const {
  return result_ ? std::optional(grown(scenario_of(*result_), grow_.value_or(1))) : std::nullopt;
}

void InspectedServer::fill(ShapeSpec& spec) const {
  const auto server = scenario();
  if (!server) return;
  if (spec.shape.schemas == 0) spec.shape.schemas = server->schemas;
  if (!spec.template_file.empty() || !spec.like.empty()) return;
  if (spec.shape.tables == 0) spec.shape.tables = std::max(std::llround(server->tenant.tables), 1LL);
  if (!spec.columns.empty() || spec.shape.dense) return;
  const auto& width = result_.value().inspection.inventory.value().width;
  if (!width)
    throw usage_error(
        "--from: {} has no columns and indexes of the tables, because an older dictstorm wrote it\n  Inspect the "
        "server again, or give --template or --columns.",
        file_);
  spec.columns = columns_like(*width);
  const long partitions =
      std::lround(server->tenant.evictable_entries / std::max(server->tenant.evictable_tables, 1.0));
  if (partitions > 1 && spec.table_options.empty())
    spec.table_options = fmt::format("PARTITION BY KEY () PARTITIONS {}", partitions);
}

void InspectedServer::fill(RunSpec& spec, const Invocation& invocation) const {
  const auto server = scenario();
  if (!server) return;
  const Traffic& traffic = server->traffic;
  if (!traffic.recorded && !spec.replay.rate)
    throw usage_error(
        "--from: {} has no traffic: the server was idle, or an older dictstorm wrote it\n  Inspect the server again at "
        "a busy hour, or give --rate.",
        file_);
  if (!traffic.recorded) return;
  spec.replay.rate = spec.replay.rate.value_or(traffic.rate);
  if (std::ranges::any_of(invocation.given,
                          [](const auto& name) { return is_one_of(name, {"distribution", "skew", "pareto-h"}); }))
    return;
  spec.workload.pattern = traffic.pattern;
  spec.workload.recorded = traffic.recorded;
}

void InspectedServer::fill(ServerSettings& settings) const {
  for (const char* name : {"table_definition_cache", "table_open_cache", "table_open_cache_instances",
                           "innodb_open_files", "innodb_stats_persistent"}) {
    if (const auto value = result_ ? lookup(result_->server.variables, name) : std::nullopt)
      settings.emplace(name, *value);
  }
}

}  // namespace dictstorm
