#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>
#include <string_view>

namespace dictstorm {

/// Runs `body(index, stop)` on `threads` named threads and waits for them. The first exception stops the others
/// and is rethrown.
void run_parallel(std::string_view name, std::size_t threads, const std::stop_token& stop,
                  const std::function<void(std::size_t, const std::stop_token&)>& body);

}  // namespace dictstorm
