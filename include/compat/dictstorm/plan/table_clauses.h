#include "dictstorm/sql/table_clauses.h"
