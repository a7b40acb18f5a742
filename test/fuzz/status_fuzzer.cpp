#include <cstdint>
#include <cstdlib>

#include "dictstorm/base/encoding.h"
#include "dictstorm/probe/status_parser.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace dictstorm;
  for (const SavedSnapshot& found : parse_saved_status(decode_text({reinterpret_cast<const char*>(data), size}))) {
    if (found.dictionary_waiters() > found.waits.value_or(0) ||
        (found.eviction == true && found.waits && found.dictionary_waiters() == 0))
      std::abort();
  }
  return 0;
}
