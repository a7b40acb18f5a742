#include "dictstorm/mysql/target.h"

#include "dictstorm/base/file.h"

namespace dictstorm {

std::optional<HostAndPort> parse_host_and_port(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon == text.npos ? 0 : colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const std::uint16_t port = whole_number<std::uint16_t>(text.substr(colon + 1)).value_or(0);
  return port != 0 ? std::optional(HostAndPort{std::string(host), port}) : std::nullopt;
}

Target target_at(std::string_view address, Target like) {
  if (contains(address, "/") || (!contains(address, ":") && fs::exists(address))) {
    like.protocol = Protocol::socket;
    like.host = "localhost";
    like.socket = address;
    return like;
  }
  const auto parsed = parse_host_and_port(address);
  if (!parsed || parsed->host.empty()) throw usage_error("'{}' is neither a socket's path nor HOST:PORT", address);
  like.protocol = Protocol::tcp;
  like.host = parsed->host;
  like.port = parsed->port;
  return like;
}

}  // namespace dictstorm
