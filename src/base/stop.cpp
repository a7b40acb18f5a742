#include "dictstorm/base/stop.h"

#include <pthread.h>
#include <unistd.h>
#include <csignal>

#include "dictstorm/base/clock.h"
#include "dictstorm/base/error.h"

namespace dictstorm {

std::stop_token stop_on_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // Under nohup a hang-up is meant to be survived.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const std::stop_source source;
  named_thread("signals", [source, signals](const std::stop_token&) {
    int received = 0;
    sigwait(&signals, &received);
    source.request_stop();
    // timeout(1) and shells deliver one request twice: to the process and to its group.
    const TimePoint first = Clock::now();
    while (Clock::now() - first < 1s) sigwait(&signals, &received);
    _exit(static_cast<int>(ExitCode::interrupted));
  }).detach();
  return source.get_token();
}

std::jthread named_thread(std::string name, std::function<void(const std::stop_token&)> body) {
  constexpr std::size_t kLongestName = 15;
  return std::jthread([name = std::move(name), body = std::move(body)](const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), name.substr(0, kLongestName).c_str());
    body(stop);
  });
}

}  // namespace dictstorm
