#include "dictstorm/sql/template_names.h"
