#include "dictstorm/replay/helper_pool.h"
