#include "dictstorm/replay/touched_tables.h"
