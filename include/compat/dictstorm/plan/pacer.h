#include "dictstorm/workload/pacer.h"
