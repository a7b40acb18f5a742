#include "dictstorm/commands/inspect.h"

#include "dictstorm/analysis/findings.h"
#include "dictstorm/base/log.h"
#include "dictstorm/commands/watch.h"
#include "dictstorm/inventory/inventory.h"

namespace dictstorm {

Options inspect_options(InspectSpec& spec) {
  return Options{pattern_option("List only the schemas that match this, such as 'shop\\_%'", spec.existing),
                 duration_option("time", "How long to watch; eviction comes every 47 s", spec.time, 10ms)} +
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
  try {
    inventory = take_inventory(contact->connection, server, spec.existing.empty() ? "%" : spec.existing, context.stop);
    contact.reset();
    if (inventory->tables)
      log_info("counted {} in {}", count_of(*inventory->tables, "table"), format_seconds(inventory->seconds));
    if (!sleep_for(start + spec.time - Clock::now(), context.stop)) throw interrupted();
  } catch (const Error& error) {
    measured.failure = error;
  }
  measured.result = measurement.collector().finish(Clock::now());
  measured.result.complete = !measured.failure;
  measured.result.inventory = std::move(inventory);
  add_findings(measured.result);
  return measured;
}

}  // namespace dictstorm
