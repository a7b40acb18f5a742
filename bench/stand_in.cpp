#include <sys/socket.h>
#include <sys/un.h>
#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "packet.h"
#include "rig.h"

// Speaks just enough of the MySQL protocol to let anyone in and say OK to everything. It is no server: it stores
// nothing, and only counts the CREATE TABLE statements, which it gives as the rows changed by `COUNT`.

namespace dictstorm {

namespace {

using namespace std::string_view_literals;

constexpr std::string_view kGreeting =
    "\x0a"
    "8.4.0-stand-in\0\x01\0\0\012345678\0\x01\x82"
    "\xff"
    "\x02\0\x0b\x01"  // protocol 4.1, multiple statements and results, no EOF packets
    "\x15"
    "\0\0\0\0\0\0\0\0\0\0123456789012\0mysql_native_password\0"sv;
constexpr std::string_view kOk = "\0\0\0\x02\0\0\0"sv;
constexpr std::string_view kOkAndMore = "\0\0\0\x0a\0\0\0"sv;

bool read_packet(int fd, std::string& payload) {
  std::array<unsigned char, 4> header{};
  if (recv(fd, header.data(), header.size(), MSG_WAITALL) != 4) return false;
  payload.resize(header[0] | header[1] << 8 | header[2] << 16);
  return recv(fd, payload.data(), payload.size(), MSG_WAITALL) == static_cast<ssize_t>(payload.size());
}

void serve(const FileDescriptor& client, std::atomic<std::uint64_t>& tables) {
  std::string request;
  std::string reply;
  append_packet(reply, 0, kGreeting);
  if (!write_all(client.get(), reply) || !read_packet(client.get(), request)) return;
  reply.clear();
  append_packet(reply, 2, kOk);
  while (write_all(client.get(), reply) && read_packet(client.get(), request) && request != "\x01") {
    reply.clear();
    std::uint8_t sequence = 0;
    const std::vector<std::string_view> statements = split(std::string_view(request).substr(1), ';');
    for (const std::string_view& statement : statements) {
      tables += statement.starts_with("CREATE TABLE IF") ? 1 : 0;
      const std::uint64_t count = tables;
      const std::string counted =
          statement == "COUNT" ? fmt::format("{}{}{}", "\0\xfe"sv,
                                             std::string_view(reinterpret_cast<const char*>(&count), 8), kOk.substr(2))
                               : "";
      append_packet(reply, ++sequence,
                    !counted.empty()                   ? counted
                    : &statement == &statements.back() ? kOk
                                                       : kOkAndMore);
    }
  }
}

}  // namespace

void run_stand_in(const std::string& socket) {
  const FileDescriptor listener(::socket(AF_UNIX, SOCK_STREAM, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  socket.copy(address.sun_path, sizeof address.sun_path - 1);
  if (bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener.get(), 128) != 0) {
    throw environment_error("cannot listen on {}: {}", socket, last_system_error());
  }
  static std::atomic<std::uint64_t> tables = 0;
  while (true)
    std::thread([client = FileDescriptor(accept(listener.get(), nullptr, nullptr))] {
      serve(client, tables);
    }).detach();
}

}  // namespace dictstorm
