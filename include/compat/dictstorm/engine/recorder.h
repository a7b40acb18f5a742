#include "dictstorm/measure/recorder.h"
