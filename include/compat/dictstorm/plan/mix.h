#include "dictstorm/workload/mix.h"
