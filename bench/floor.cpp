#include <sys/epoll.h>
#include <sys/socket.h>
#include <array>

#include "packet.h"
#include "rig.h"

namespace dictstorm {

/// The least that any client can do: one send and one receive a query, and nothing parsed. Runs until it is killed.
void run_floor(const std::string& socket, std::size_t connections, std::uint64_t tables) {
  std::vector<std::string> queries(tables);
  for (std::uint64_t table = 0; table < tables; ++table) {
    // COM_QUERY, no parameters, one set of them.
    append_packet(queries[table], 0,
                  std::string("\x03\x00\x01", 3) + fmt::format("SELECT c FROM storm_1.t{} WHERE id=1", table + 1));
  }
  std::uint64_t sent = 0;
  const auto ask = [&](int fd) {
    const std::string& query = queries[sent++ * 37 % tables];
    send(fd, query.data(), query.size(), 0);
  };
  const FileDescriptor epoll(epoll_create1(0));
  const std::vector<Connection> pool = open_pool({.socket = socket, .ssl_mode = SslMode::disabled}, connections, {});
  for (const Connection& connection : pool) {
    epoll_event event{.events = EPOLLIN, .data = {.fd = connection.socket()}};
    epoll_ctl(epoll.get(), EPOLL_CTL_ADD, connection.socket(), &event);
    ask(connection.socket());
  }
  std::array<epoll_event, 256> events{};
  std::array<char, 16384> reply{};
  while (true) {
    const int ready = epoll_wait(epoll.get(), events.data(), static_cast<int>(events.size()), -1);
    for (int index = 0; index < ready; ++index) {
      if (recv(events[index].data.fd, reply.data(), reply.size(), 0) <= 0) return;
      ask(events[index].data.fd);
    }
  }
}

}  // namespace dictstorm
