#include "backends/socket_connection.h"

#include <sys/socket.h>

#include "system/host.h"

namespace orderbase::bench {

Result<IoState> SocketConnection::send(const Request& request, ReplyMode /*mode*/) {
  request_ = &request;
  unsent_ = request.parts.front();
  received_ = 0;
  return send_more();
}

Result<IoState> SocketConnection::send_more() {
  const ssize_t sent = ::send(socket(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (sent < 0 && errno != EAGAIN) return system_failure("send a request");
  if (sent > 0) unsent_.remove_prefix(sent);
  return unsent_.empty() ? IoState::kWantsRead : IoState::kWantsWrite;
}

Result<IoState> SocketConnection::receive_more() {
  if (received_ == buffer_.size()) buffer_.resize(2 * buffer_.size());
  const ssize_t size = recv(socket(), &buffer_[received_], buffer_.size() - received_, 0);
  if (size == 0) return failure("the server closed a connection");
  if (size < 0 && errno != EAGAIN) return system_failure("receive a reply");
  if (size > 0) received_ += size;
  return read_reply({buffer_.data(), received_});
}

}  // namespace orderbase::bench
