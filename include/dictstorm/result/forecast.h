#pragma once

#include "dictstorm/result/cache_model.h"

namespace dictstorm {

// From what `inspect` found to the model's question and its answer.

/// The groups of look-alike schemas that hold a real part of the tables. Where there is none, each schema is a tenant.
std::vector<const SchemaGroup*> tenant_groups(const Inventory& inventory);
/// Only the tenants and their tables.
Scenario scenario_of(const Inventory& inventory);
/// Also the settings, the costs and the traffic of a result that has an inventory. Without traffic the rate is 0.
Scenario scenario_of(const Result& inspected);
/// With so many times the tenants, and the traffic with them.
Scenario grown(Scenario scenario, double factor);

/// Completes a result's traffic with the figures that come from the model.
void fit_traffic(Result& inspected);
/// The scenario's costs, corrected by the eviction passes among these stalls. Empty if its traffic cannot explain them.
std::optional<Costs> costs_fitted_to(const std::vector<Stall>& stalls, const Scenario& today, double threshold_s);

Headroom headroom_of(const Scenario& today, double limit_s);

/// The inspected server's costs, for tables of another width.
Costs costs_for(const Width& width, const Result& inspected);

}  // namespace dictstorm
