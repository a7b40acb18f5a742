#include "dictstorm/workload/picker.h"
