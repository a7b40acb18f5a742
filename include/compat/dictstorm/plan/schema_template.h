#include "dictstorm/sql/schema_template.h"
