#pragma once

#include <string_view>

// The names in a reading of the probe `locks`.

namespace dictstorm::lock_reading {

inline constexpr const char* kProbe = "locks";
inline constexpr const char* kWaiters = "waiters";
inline constexpr const char* kLongestWait = "longest_wait_s";

// Each of these is followed by a description.
inline constexpr std::string_view kObject = "object:";          ///< The value is its waiters.
inline constexpr std::string_view kBlocker = "blocker:";        ///< The value is how long it has been in its state.
inline constexpr std::string_view kUnknownReason = "unknown:";  ///< Why neither can be named.

/// Whether a thread's state is a wait for a metadata lock, or for a flush, which queues in the same way.
inline bool is_lock_wait(std::string_view state) {
  return state.starts_with("Waiting for ") && (state.ends_with(" lock") || state.ends_with(" flush"));
}

}  // namespace dictstorm::lock_reading
