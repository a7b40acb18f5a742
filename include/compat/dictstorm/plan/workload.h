#include "dictstorm/workload/workload.h"
