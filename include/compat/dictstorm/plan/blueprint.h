#include "dictstorm/sql/blueprint.h"
