#include "dictstorm/sql/sql_script.h"
