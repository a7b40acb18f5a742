#include "dictstorm/measure/evidence_log.h"
