#pragma once

#include "dictstorm/result/cache_model.h"

namespace dictstorm {

/// Fits a scenario, whose operations each open any one of a tenant's tables, to a load of scripts. A request opens
/// several tables, and only those that its script names. Other loads leave it as it is.
void fit_to_scripts(Scenario& scenario, const WorkloadSpec& workload, const Shape& shape);

}  // namespace dictstorm
