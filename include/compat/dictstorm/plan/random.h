#include "dictstorm/base/random.h"
