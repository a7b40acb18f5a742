#include "dictstorm/plan/mix.h"
#include "dictstorm/workload/workload.h"
