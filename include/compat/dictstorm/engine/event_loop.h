#include "dictstorm/replay/event_loop.h"
