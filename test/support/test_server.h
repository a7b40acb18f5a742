#pragma once

#include "dictstorm/mysql/connection.h"
#include "dictstorm/mysql/sandbox.h"
#include "support/support.h"

namespace dictstorm {

/// A real mysqld that dies with the test process. By default it skips fsyncs and still recovers from kill -9.
class TestServer {
 public:
  explicit TestServer(const ServerSettings& extra = {}, const fs::path& parent = fs::temp_directory_path());
  explicit TestServer(SandboxSpec spec);

  /// One for the tests that neither kill it nor fill it.
  static TestServer& shared();

  const Sandbox& sandbox() const { return sandbox_; }
  void start() const { sandbox_.start(spec_); }
  void signal(int number) const;
  void pause_for(Duration duration) const;

  Connection connect() const { return {sandbox_.target(), {}}; }
  void execute(std::string_view statements) const;
  std::string value(std::string_view sql) const { return connect().value(sql); }
  std::uint64_t number(std::string_view sql) const { return std::stoull(value(sql)); }
  Words column(std::string_view sql) const;
  std::uint64_t status(std::string_view name) const;

  /// A command line with this server's socket. It has --allow-live where that applies, which saves a second or more.
  Words command(std::string_view line, const Words& more = {}) const;
  Finished run(std::string_view line, const Words& more = {}) const { return dictstorm(command(line, more)); }

  /// Runs a command that must succeed, and returns its result.
  Result measure(std::string_view line, const Words& more = {}) const;

  /// One line of the general log.
  struct Logged {
    std::string connection;
    std::string command;
    std::string text;
  };
  std::vector<Logged> general_log(const std::function<void()>& action) const;

  /// The statements that the general log saw while `action` ran, other than those that only read or set up a session.
  Words statements_that_write(const std::function<void()>& action) const;

  /// Schemas, tables and tablespaces whose names start with `dataset_`, by the server's own account; not the manifest.
  std::string census(const std::string& dataset) const;

 private:
  SandboxSpec spec_;
  TemporarySandbox sandbox_;
};

inline TestServer& server() { return TestServer::shared(); }

unsigned free_port();

/// To a port of this host. Empty while nothing listens.
FileDescriptor connect_to(unsigned port);
/// The body of the answer, or empty while nothing listens.
std::string http_get(unsigned port, std::string_view path);
/// Starts a Prometheus on `port` that scrapes `scraped_port` each second, with the packaged alert rules.
Background start_prometheus(unsigned port, unsigned scraped_port);

}  // namespace dictstorm
