#pragma once

#include <fmt/format.h>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace dictstorm {

enum class ExitCode : std::uint8_t { done = 0, gate_failed = 1, usage = 2, environment = 3, interrupted = 130 };

/// A failure to show the user. Its message says what happened, what state things are in, and what to do next.
class Error : public std::runtime_error {
 public:
  Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ExitCode exit_code() const { return code_; }

 private:
  ExitCode code_;
};

template <typename... Args>
Error usage_error(fmt::format_string<Args...> format, Args&&... args) {
  return {ExitCode::usage, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Error environment_error(fmt::format_string<Args...> format, Args&&... args) {
  return {ExitCode::environment, fmt::format(format, std::forward<Args>(args)...)};
}

inline Error interrupted() { return {ExitCode::interrupted, "interrupted"}; }

/// The text of `errno`.
inline std::string last_system_error() { return std::generic_category().message(errno); }

/// What happened, without the state of things and the advice that can follow it.
inline std::string first_line_of(const std::exception& error) {
  const std::string message = error.what();
  return message.substr(0, message.find('\n'));
}

}  // namespace dictstorm
