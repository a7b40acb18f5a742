#include "dictstorm/dataset/ordered_pass.h"
