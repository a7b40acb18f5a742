#include "dictstorm/measure/thinned.h"
