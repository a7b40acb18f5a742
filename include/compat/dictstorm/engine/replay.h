#include "dictstorm/replay/replay.h"
