#pragma once

#include <memory>
#include <string>

#include "dictstorm/measure/timeline.h"

namespace dictstorm {

/// Where to serve metrics.
struct ListenAddress {
  std::string host = "127.0.0.1";
  int port = 0;
};

/// Parses `9104`, `0.0.0.0:9104` or `[::1]:9104`.
ListenAddress parse_listen_address(std::string_view text);

/// Serves /metrics for Prometheus, on threads of its own. Its other calls never wait for a scraper.
class Exporter {
 public:
  /// Throws if it cannot listen there.
  explicit Exporter(const ListenAddress& address);
  Exporter(const Exporter&) = delete;
  Exporter& operator=(const Exporter&) = delete;
  ~Exporter();

  void note(const Pulse& pulse);
  void note(const Stall& stall);

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;
};

}  // namespace dictstorm
