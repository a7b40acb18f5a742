#pragma once

#include <stop_token>

#include "dictstorm/base/host_share.h"

namespace dictstorm {

/// Numbered items of blocking work, done in parallel and nearly in order, so that two numbers record the progress.
struct OrderedPass {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  std::size_t workers = 1;  ///< On this host.
  std::uint64_t window = 1;

  std::function<void(std::size_t worker, std::uint64_t item, const std::stop_token&)> work;

  /// Called on the first host about twice a second. Everything below `done` is finished, and no item from
  /// `allowed` on starts until the next call has returned. `allowed` is at most `window` past `done`.
  std::function<void(std::uint64_t done, std::uint64_t allowed)> checkpoint;
};

/// After a failure, the other workers finish their items, and a last checkpoint is tried.
void run_pass(const OrderedPass& pass, const HostShare& share, const std::stop_token& stop);

}  // namespace dictstorm
