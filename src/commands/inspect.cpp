#include "dictstorm/commands/inspect.h"

#include <cmath>

#include "dictstorm/analysis/findings.h"
#include "dictstorm/base/log.h"
#include "dictstorm/commands/outlook.h"
#include "dictstorm/commands/watch.h"
#include "dictstorm/inventory/inventory.h"
#include "dictstorm/inventory/width.h"
#include "dictstorm/result/work.h"

namespace dictstorm {

namespace {

Option positive_option(std::string name, std::string help, std::optional<double>& target, double most) {
  return {std::move(name), "N", std::move(help), [&target, most](std::string_view text) {
            target = parse_number(text);
            if (*target <= 0 || *target > most)
              throw usage_error("'{}' is not above 0 and at most {}", text, format_number(most));
          }};
}

/// Each new tenant is taken to be like today's mean one, and to bring its share of the load.
void add_grown_outlook(Result& result, const InspectSpec& spec, const Inventory& inventory) {
  const double grow = spec.grow.value_or(1);
  const auto misses = lookup(result.server.counters, "Table_open_cache_misses");
  if (inventory.tables.value_or(0) == 0 || (!spec.rate && !misses)) {
    result.warnings.push_back(
        {"no-outlook",
         "There is no outlook: it needs tables that the account can see, and the server's counters or --rate."});
    return;
  }
  const auto each = [&](std::optional<std::uint64_t> count) {
    return as_real(count.value_or(0)) / as_real(inventory.schemas.value_or(1));
  };
  Tenant tenant{.tables = each(inventory.tables),
                .never_evicted = each(inventory.never_evicted),
                .hidden_entries = each(inventory.hidden_fulltext_tables)};
  tenant.evictable_entries = each(inventory.cache_entries) - tenant.never_evicted - tenant.hidden_entries;
  tenant.evictable_tables = std::min(tenant.tables - tenant.never_evicted, tenant.evictable_entries);
  const double today = spec.rate.value_or(std::max(misses.value_or(0) / result.totals.seconds, 1.0));
  const Dialect dialect = dialect_of(result);
  const Scenario scenario{std::max<std::uint64_t>(std::llround(as_real(inventory.schemas.value_or(1)) * grow), 1),
                          tenant,
                          {.rate = today * grow},
                          cache_settings_in(result.server.variables),
                          costs_of(result),
                          dialect};
  add_outlook(
      result, scenario,
      fmt::format(
          "{} times today's tenants and their {} table opens a second ({}), spread evenly, which is the worst case",
          grow, format_number(today), spec.rate ? "from --rate" : "as seen just now; at a quiet hour, give --rate"));
  warn_of_misfits(result, std::nullopt);
}

}  // namespace

Options inspect_options(InspectSpec& spec) {
  return Options{pattern_option("List only the schemas that match this, such as 'shop\\_%'", spec.existing),
                 duration_option("time", "How long to watch; eviction comes every 47 s", spec.time, 10ms),
                 positive_option("grow", "Also estimate the stall with this many times the tenants", spec.grow, 1e6),
                 positive_option("rate", "For that estimate, today's table opens a second (default: as seen)",
                                 spec.rate, 1e9),
                 costs_option(spec.costs)} +
         sampling_options(spec.sampling);
}

Measured inspect_server(const Context& context, const InspectSpec& spec, const fs::path& journal) {
  require_sampling(spec.sampling);
  std::optional<Contact> contact(context);
  const ServerInfo server = contact->server;
  Result header = result_header("inspect", context, server);
  if (!spec.existing.empty()) header.settings["existing"] = spec.existing;
  log_info("counting the tables, and watching for {}; nothing is changed{}", format_seconds(to_seconds(spec.time)),
           spec.sampling.instrument ? " but the counters of --instrument" : "");
  Measurement measurement(context, server, spec.sampling, {.load = Load::none, .journal = journal}, std::move(header));
  const TimePoint start = Clock::now();
  measurement.collector().start(start);

  Measured measured;
  std::optional<Inventory> inventory;
  std::optional<Costs> costs;
  try {
    const std::string pattern = spec.existing.empty() ? "%" : spec.existing;
    inventory = take_inventory(contact->connection, server, pattern, context.stop);
    costs = spec.costs.value_or(typical_costs(read_width(contact->connection, pattern), server.dialect()));
    contact.reset();
    if (inventory->tables)
      log_info("counted {} in {}", count_of(*inventory->tables, "table"), format_seconds(inventory->seconds));
    if (!sleep_for(start + spec.time - Clock::now(), context.stop)) throw interrupted();
  } catch (const Error& error) {
    measured.failure = error;
  }
  measured.result = measurement.collector().finish(Clock::now());
  measured.note_how_it_ended();
  measured.result.inventory = inventory;
  measured.result.costs = costs;
  add_findings(measured.result);
  if ((spec.grow || spec.rate || spec.costs) && inventory) add_grown_outlook(measured.result, spec, *inventory);
  return measured;
}

}  // namespace dictstorm
