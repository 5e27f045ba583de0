#include "socket.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "failure.h"

namespace orderbase::bench {
namespace {

sockaddr_in loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Result<std::uint16_t> free_port() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  if (bind(probe.number(), reinterpret_cast<sockaddr*>(&address), size) != 0 ||
      getsockname(probe.number(), reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    return system_failure("find a free port");
  }
  return ntohs(address.sin_port);
}

Result<Descriptor> connect_to_loopback(std::uint16_t port) {
  Descriptor stream(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = loopback(port);
  const int on = 1;
  if (connect(stream.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      setsockopt(stream.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
      fcntl(stream.number(), F_SETFL, O_NONBLOCK) != 0) {
    return system_failure("connect to the server");
  }
  return stream;
}

}  // namespace orderbase::bench
