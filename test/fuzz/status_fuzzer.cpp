#include <cstdint>
#include <cstdlib>

#include "dictstorm/probe/status_parser.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace dictstorm;
  for (const SavedSnapshot& found : parse_saved_status({reinterpret_cast<const char*>(data), size})) {
    if (found.dictionary_waiters() > found.waits.value_or(0) ||
        (found.eviction == true && found.waits && found.dictionary_waiters() == 0) ||
        (!found.damage.empty() && found.waits))
      std::abort();
  }
  return 0;
}
