#include "dictstorm/base/parallel.h"

#include <fmt/format.h>
#include <exception>
#include <mutex>
#include <vector>

#include "dictstorm/base/stop.h"

namespace dictstorm {

void run_parallel(std::string_view name, std::size_t threads, const std::stop_token& stop,
                  const std::function<void(std::size_t, const std::stop_token&)>& body) {
  ChildStop group(stop);
  std::once_flag first;
  std::exception_ptr failure;
  const auto fail = [&] {
    std::call_once(first, [&] { failure = std::current_exception(); });
    group.request();
  };
  std::vector<std::jthread> running;
  try {
    for (std::size_t index = 0; index < threads; ++index) {
      running.push_back(named_thread(fmt::format("{}-{}", name, index), [&, index](const std::stop_token&) {
        try {
          body(index, group.token());
        } catch (...) {
          fail();
        }
      }));
    }
  } catch (const std::system_error&) {
    fail();
  }
  running.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace dictstorm
