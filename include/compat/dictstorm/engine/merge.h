#include "dictstorm/measure/merge.h"
