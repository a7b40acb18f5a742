#include "dictstorm/sql/template_session.h"
