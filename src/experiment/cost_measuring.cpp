#include "dictstorm/base/log.h"
#include "dictstorm/base/process.h"
#include "dictstorm/base/units.h"
#include "experiment/growing_dataset.h"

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

double status_of(Connection& connection, std::string_view name) { return std::stod(connection.status(name)); }

/// Lowers the cache, and waits for the pass in which an idle server frees about `expected` entries.
TimedPass time_idle_pass(const Context& context, Connection& connection, Instrumentation& changes, std::uint64_t cache,
                         double expected) {
  constexpr Duration kLongestWait = 4s;
  const TimedPass before = eviction_so_far(connection);
  changes.set_global(connection, "table_definition_cache", cache);
  const TimePoint start = Clock::now();
  while (eviction_so_far(connection).evicted - before.evicted < expected / 2 && Clock::now() - start < kLongestWait)
    sleep_or_throw(200ms, context.stop);
  wait_for_dictionary(connection);
  const TimedPass after = eviction_so_far(connection);
  return {.evicted = after.evicted - before.evicted, .seconds = after.seconds - before.seconds};
}

/// Fills the caches of a server that nobody has used yet, one after another, and leaves every table in them.
void measure_memory(const Context& context, ServerSession& session, Instrumentation& changes, const Shape& shape,
                    Costs& costs) {
  constexpr std::uint64_t kHandles = 4000;
  Connection& connection = session.connection;
  const Tenant tenant = traits_of(shape).tenant;
  const std::uint64_t tables = shape.total_tables();
  const double entries = as_real(shape.schemas) * (tenant.evictable_entries + tenant.never_evicted);
  const auto memory = [&] { return memory_beside_the_pool(session).value_or(0); };

  // Between two passes InnoDB keeps all that is opened, while the SQL layer stays within the setting.
  const double empty = memory();
  const double evicted_before = eviction_so_far(connection).evicted;
  open_tables(context, shape, tables);
  changes.set_global(connection, "table_definition_cache", session.server.dialect().largest_definition_cache());
  const double in_innodb = memory() - empty;
  const bool innodb_kept_all = eviction_so_far(connection).evicted - evicted_before < entries / 10;
  open_tables(context, shape, tables);
  const double full = memory();
  if (full <= empty) return;
  const double typical_share = costs.bytes_per_definition / costs.bytes_per_entry;
  costs.bytes_per_entry = (full - empty) / entries;
  costs.bytes_per_definition =
      costs.bytes_per_entry * (innodb_kept_all ? std::clamp(1 - in_innodb / (full - empty), 0.0, 1.0) : typical_share);
  costs.memory_basis = Basis::measured;

  const double handles_before = status_of(connection, "Open_tables");
  const std::string small = connection.value("SELECT @@table_open_cache");
  changes.set_global(connection, "table_open_cache", 4 * tables);
  open_tables(context, shape, std::min(tables, kHandles));
  const double handles = status_of(connection, "Open_tables") - handles_before;
  if (memory() > full && handles > 0) costs.bytes_per_handle = (memory() - full) / handles;
  changes.set_global(connection, "table_open_cache", std::stoull(small));
  connection.execute("FLUSH LOCAL TABLES");
}

}  // namespace

std::optional<double> memory_beside_the_pool(ServerSession& session) {
  const auto usage = session.server.process ? process_usage(*session.server.process) : std::nullopt;
  if (!usage) return std::nullopt;
  return usage->resident_bytes - status_of(session.connection, "Innodb_buffer_pool_bytes_data");
}

void wait_for_idle_pass(const Context& context) {
  // The main thread finds the server idle after a whole second without work.
  sleep_or_throw(2500ms, context.stop);
  Connection connection(context.target, context.stop);
  wait_for_dictionary(connection);
}

Costs measure_costs(const Context& context, const Shape& shape, bool just_started) {
  ServerSession session = context.connect();
  Connection& connection = session.connection;
  const Dialect dialect = session.server.dialect();
  const Tenant tenant = traits_of(shape).tenant;
  const CacheSettings settings = cache_settings_in(session.server.variables);
  Costs costs = costs_without_a_pass(traits_of(shape).width, session.server);
  costs.server = session.server.version;

  Instrumentation changes(context.target, context.stop);
  // From here on only the dataset's tables are cached, so each later pass is a short one.
  changes.resize_cache(connection, kSmallestCache, context.stop);
  // An open handle would pin its table.
  changes.set_global(connection, "table_open_cache", 4 * settings.handle_instances);
  // An entry costs more the more are cached, and faster than a line through small caches shows. So the full cache is
  // emptied in steps, and each is timed at its own size. The median of several rounds keeps the host's noise out.
  constexpr std::uint64_t kSteps = 4;
  const double entries = as_real(shape.schemas) * tenant.evictable_entries;
  const int rounds = entries < 10'000 ? 1 : 3;
  std::array<std::vector<TimedPass>, kSteps> steps;
  for (int round = 0; round < rounds; ++round) {
    if (std::exchange(just_started, false)) {
      measure_memory(context, session, changes, shape, costs);
    } else {
      changes.set_global(connection, "table_definition_cache", dialect.largest_definition_cache());
      open_tables(context, shape, shape.total_tables());
    }
    const double each = (entries - kSmallestCache) / kSteps;
    for (std::uint64_t step = 0; step < kSteps && each > kSmallestCache / 2.0; ++step) {
      const double left = entries - each * as_real(step + 1);
      TimedPass pass = time_idle_pass(context, connection, changes, static_cast<std::uint64_t>(left), each);
      pass.cached = left + pass.evicted + as_real(shape.schemas) * tenant.never_evicted;
      // Far fewer means that the server was not idle, and made no pass.
      if (pass.evicted > 0.5 * each) steps.at(step).push_back(pass);
    }
  }
  std::vector<TimedPass> passes;
  for (std::vector<TimedPass>& timings : steps) {
    std::ranges::sort(timings, {}, [](const TimedPass& pass) { return pass.seconds / pass.evicted; });
    if (!timings.empty()) passes.push_back(timings[timings.size() / 2]);
  }
  for (const TimedPass& pass : passes)
    log_info("  freeing {} of {} cache entries took {}", format_number(pass.evicted), format_number(pass.cached),
             format_seconds(pass.seconds));
  if (const auto fitted = fit_costs(passes)) {
    costs.evict_s = fitted->evict_s;
    costs.scan_s = fitted->scan_s;
    costs.basis = Basis::measured;
    costs.source = CostSource::sandbox;
  } else if (tenant.evictable_entries > 0) {
    log_warning(
        "the time to evict could not be measured, so it is an estimate: the server was not idle, or the tables are "
        "too few");
  }
  return costs;
}

}  // namespace dictstorm
