#include "dictstorm/capacity/cost_measuring.h"

#include "dictstorm/analysis/growth.h"
#include "dictstorm/base/log.h"
#include "dictstorm/base/parallel.h"
#include "dictstorm/base/process.h"
#include "dictstorm/probe/instrumentation.h"
#include "dictstorm/probe/probes.h"

namespace dictstorm {

namespace {

constexpr std::uint64_t kSmallestCache = 400;
constexpr std::size_t kConnections = 4;

/// Opens each of the first tables once, with the read that a run would send.
void open_tables(const Context& context, const Shape& shape, std::uint64_t tables) {
  const Workload in_turn(shape, {.pattern = {.distribution = Distribution::sequential}});
  run_parallel("open-tables", kConnections, context.stop, [&](std::size_t worker, const std::stop_token& stop) {
    Connection connection(context.target, stop);
    Operation operation;
    for (std::uint64_t table = worker; table < tables; table += kConnections) {
      in_turn.build(0, table, operation);
      connection.execute(operation.statement(0));
    }
  });
}

double open_handles(Connection& connection) {
  return std::stod(connection.query("SHOW GLOBAL STATUS LIKE 'Open_tables'").at(0).at(1));
}

/// The entries freed and the time taken, since the counters were turned on.
TimedPass eviction_so_far(Connection& connection) {
  TimedPass sum;
  connection.for_each_row(
      fmt::format("SELECT name, count FROM information_schema.innodb_metrics WHERE name IN ({})", kEvictionMetrics),
      [&](const Row& row) {
        const double count = whole_number<double>(row[1]).value_or(0);
        row[0].ends_with("_usec") ? sum.seconds += count / 1e6 : sum.evicted += count;
      });
  return sum;
}

}  // namespace

std::optional<double> memory_beside_the_pool(Contact& contact) {
  const auto usage = contact.server.process ? process_usage(*contact.server.process) : std::nullopt;
  const auto pool = whole_number<double>(
      contact.connection.query("SHOW GLOBAL STATUS LIKE 'Innodb_buffer_pool_bytes_data'").at(0).at(1));
  return usage && pool ? std::optional(usage->resident_bytes - *pool) : std::nullopt;
}

void wait_for_idle_pass(const Context& context) {
  // The main thread finds the server idle after a whole second without work, and the canary's query waits for its pass.
  if (!sleep_for(2500ms, context.stop)) throw interrupted();
  Connection(context.target, context.stop).try_execute(kCanaryQuery);
}

Costs measure_costs(const Context& context, const Shape& shape, bool just_started) {
  Contact contact(context);
  Connection& connection = contact.connection;
  const Dialect dialect = contact.server.dialect();
  const Tenant tenant = tenant_of(shape);
  const CacheSettings settings = cache_settings_in(contact.server.variables);
  Costs costs = typical_costs(width_of(shape), dialect);
  costs.server = contact.server.version;

  Instrumentation changes(context.target, context.stop);
  // An open handle would pin its table.
  changes.set_global(connection, "table_open_cache", 4 * settings.handle_instances);
  std::vector<TimedPass> passes;
  // The largest first, while the server's memory is still unused.
  for (const std::uint64_t part : {1, 4, 2, 1}) {
    const std::uint64_t tables = shape.total_tables() / part;
    const double schemas = as_real(tables) / tenant.tables;
    const bool measures_memory = std::exchange(just_started, false);
    changes.set_global(connection, "table_definition_cache", dialect.largest_definition_cache());
    const auto empty = memory_beside_the_pool(contact);
    open_tables(context, shape, tables);
    if (const auto full = memory_beside_the_pool(contact); measures_memory && empty && full > empty) {
      costs.bytes_per_entry =
          (full.value_or(0) - *empty) / (schemas * (tenant.evictable_entries + tenant.never_evicted));
      costs.memory_basis = Basis::measured;
      const double handles_before = open_handles(connection);
      changes.set_global(connection, "table_open_cache", 4 * tables);
      open_tables(context, shape, std::min<std::uint64_t>(tables, 4000));
      const double handles = open_handles(connection) - handles_before;
      if (const auto held = memory_beside_the_pool(contact); held > full && handles > 0)
        costs.bytes_per_handle = (held.value_or(0) - full.value_or(0)) / handles;
      changes.set_global(connection, "table_open_cache", 4 * settings.handle_instances);
      connection.execute("FLUSH LOCAL TABLES");  // harmless: nobody else has used this server yet
    }
    const TimedPass before = eviction_so_far(connection);
    changes.set_global(connection, "table_definition_cache", kSmallestCache);
    wait_for_idle_pass(context);
    const TimedPass after = eviction_so_far(connection);
    const double evicted = after.evicted - before.evicted;
    // Far fewer means that the server was not idle, and made a busy pass or none.
    if (evicted > 0.75 * (schemas * tenant.evictable_entries - kSmallestCache) && evicted > kSmallestCache)
      passes.push_back({evicted + kSmallestCache + as_real(shape.schemas) * tenant.never_evicted, evicted,
                        after.seconds - before.seconds});
  }
  for (const TimedPass& pass : passes)
    log_info("  freeing {} cache entries took {}", format_number(pass.evicted), format_seconds(pass.seconds));
  if (const auto fitted = fit_costs(passes)) {
    costs.evict_s = fitted->evict_s;
    costs.scan_s = fitted->scan_s;
    costs.basis = Basis::measured;
  } else if (tenant.evictable_entries > 0) {
    log_warning(
        "the time to evict could not be measured, so it is a typical one: the server was not idle, or the tables are "
        "too few");
  }
  return costs;
}

}  // namespace dictstorm
