#include "dictstorm/measure/gap_detector.h"
