#include "dictstorm/base/log.h"
#include "dictstorm/base/units.h"
#include "dictstorm/commands/outlook.h"
#include "dictstorm/probe/inventory.h"
#include "dictstorm/result/findings.h"
#include "dictstorm/result/work.h"

namespace dictstorm {
namespace {

struct InspectSpec {
  std::string existing;  ///< A pattern for LIKE; empty for every schema.
  Duration time = 60s;
  SamplingSpec sampling;
  std::optional<double> grow;
  std::optional<double> rate;  ///< Of today's tenants, in place of the one that is seen.
  std::optional<Costs> costs;
};

/// The tenants are the groups of look-alike schemas that hold a real part of the tables. Where no schemas are alike,
/// each is one.
void find_tenants(const Inventory& inventory, Scenario& scenario) {
  CacheCounts counts{.hidden_tables = inventory.hidden_fulltext_tables.value_or(0)};
  scenario.schemas = 0;
  for (const SchemaGroup& group : inventory.groups) {
    const std::uint64_t schemas = group.schemas + group.odd_count;
    if (10 * schemas * group.tables < inventory.tables) continue;
    scenario.schemas += schemas;
    counts.tables += schemas * group.tables;
    counts.cache_entries += schemas * group.cache_entries;
    counts.never_evicted += schemas * group.never_evicted;
  }
  if (scenario.schemas == 0) {
    scenario.schemas = inventory.schemas.value_or(1);
    counts = {inventory.tables.value_or(0), inventory.cache_entries.value_or(0), inventory.never_evicted.value_or(0),
              counts.hidden_tables};
  }
  scenario.tenant = mean_tenant(counts, scenario.schemas);
  const std::uint64_t evictable = counts.evictable_entries();
  scenario.other_entries = std::max(inventory.evictable_on_server.value_or(0), evictable) - evictable;
}

/// The table opens a second of the server's users, if there were enough to tell from those of inspect's own queries.
std::optional<double> rate_seen(const Result& result) {
  constexpr double kMostOfOurOwn = 200;
  const double misses = lookup(result.server.counters, "Table_open_cache_misses").value_or(0);
  return misses > kMostOfOurOwn ? std::optional(misses / result.totals.seconds) : std::nullopt;
}

/// Each new tenant is taken to be like today's mean one, and to bring its share of the load.
void add_grown_outlook(Result& result, const InspectSpec& spec, const Inventory& inventory) {
  const auto refuse = [&](std::string_view why) {
    result.warnings.push_back({"no-outlook", fmt::format("There is no estimate of the stall: {}.", why)});
  };
  const auto rate = spec.rate ? spec.rate : rate_seen(result);
  if (inventory.tables.value_or(0) == 0) return refuse("this account can see no table");
  if (!rate)
    return refuse(
        "too few table opens were seen. Give the table opens a second with --rate, or inspect at a busier hour");
  Scenario scenario{.traffic = {.rate = *rate},
                    .cache = cache_settings_in(result.server.variables),
                    .costs = costs_of(result),
                    .dialect = dialect_of(result)};
  find_tenants(inventory, scenario);
  if (const auto seen_s = metric_value(result, "eviction_max"); seen_s > outlook_of(scenario).stall_high_s) {
    return refuse(
        fmt::format("{} table opens a second cannot explain the stall of {} that was seen. Give the rate of a busy "
                    "hour with --rate, or inspect at one",
                    format_number(rate), format_seconds(seen_s)));
  }
  const double grow = spec.grow.value_or(1);
  scenario.schemas = std::max<std::uint64_t>(std::llround(as_real(scenario.schemas) * grow), 1);
  scenario.traffic.rate *= grow;
  add_outlook(
      result, scenario,
      fmt::format(
          "{} times today's tenants and their {} table opens a second ({}), spread evenly, which is the worst case",
          grow, format_number(rate), spec.rate ? "from --rate" : "as seen just now; at a quiet hour, give --rate"));
  warn_about_other_costs(result, std::nullopt);
}

/// Takes the inventory while it watches, and ends when both are done.
Measured inspect_server(const Context& context, const InspectSpec& spec) {
  require_sampling(spec.sampling);
  std::optional session(context.connect());
  const ServerInfo server = session->server;
  require_harmless_counting(server.dialect());
  Result header = result_header("inspect", context, server);
  header.settings.existing = spec.existing;
  log_info("counting the tables, and watching for {}; nothing is changed{}", format_seconds(to_seconds(spec.time)),
           spec.sampling.instrument ? " but the counters of --instrument" : "");
  Measurement measurement(context, server, spec.sampling, {.load = Load::none}, std::move(header));
  const TimePoint start = Clock::now();
  measurement.collector().start(start);

  Measured measured;
  std::optional<Inventory> inventory;
  std::optional<Costs> costs;
  try {
    const std::string pattern = spec.existing.empty() ? "%" : spec.existing;
    inventory = take_inventory(*session, pattern, context.stop);
    costs = spec.costs.value_or(typical_costs(read_width(session->connection, pattern), server.dialect()));
    session.reset();
    if (inventory->tables)
      log_info("counted {} in {}", count_of(*inventory->tables, "table"), format_seconds(inventory->seconds));
    if (!sleep_for(start + spec.time - Clock::now(), context.stop)) throw interrupted();
  } catch (const Error& error) {
    measured.failure = error;
  }
  measured.result = measurement.collector().finish(Clock::now());
  measured.note_how_it_ended();
  measured.result.inspection.inventory = inventory;
  measured.result.estimates.costs = costs;
  add_findings(measured.result);
  if ((spec.grow || spec.rate || spec.costs) && inventory) add_grown_outlook(measured.result, spec, *inventory);
  return measured;
}

struct InspectCommand {
  InspectSpec spec;
  MeasuringFlags flags;

  Options options() {
    return Options{pattern_option("List only the schemas that match this, such as 'shop\\_%'", spec.existing),
                   duration_option("time", "How long to watch; eviction comes every 47 s", spec.time, 10ms),
                   number_option("grow", "Also estimate the stall with this many times the tenants", 0, 1e6,
                                 [this](double grow) { spec.grow = grow; }),
                   number_option("rate", "For that estimate, today's table opens a second (default: as seen)", 0, 1e9,
                                 [this](double rate) { spec.rate = rate; }),
                   costs_option(spec.costs)} +
           sampling_options(spec.sampling) + flags.options();
  }

  ExitCode run(const Invocation& invocation) const {
    const Context context = flags.begin(invocation, spec.sampling);
    return flags.finish(context, inspect_server(context, spec));
  }
};

}  // namespace

Command inspect_command() {
  return make_command<InspectCommand>(
      {"inspect", "Say whether a server stalls, is near to it, or is safe; read-only, in about a minute",
       "inspect --login-path=production"});
}

}  // namespace dictstorm
