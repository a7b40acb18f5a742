#include "dictstorm/measure/collector.h"
