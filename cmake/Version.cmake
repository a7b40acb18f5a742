# Run at build time with -DSOURCE, -DVERSION and -DOUTPUT. The file changes only when the commit does.
execute_process(COMMAND git -C "${SOURCE}" rev-parse --short=12 HEAD OUTPUT_VARIABLE commit
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET RESULT_VARIABLE failed)
if(failed)
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT [[
#include "dictstorm/base/file.h"
std::string dictstorm::program_version() { return "@VERSION@ (commit @commit@)"; }
]] @ONLY)
