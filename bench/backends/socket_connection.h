#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "measure/connection.h"
#include "system/host.h"

namespace orderbase::bench {

// Sends a request's first part over a plain socket, and collects the bytes of the reply.
class SocketConnection : public Connection {
 public:
  explicit SocketConnection(Descriptor socket) : socket_(std::move(socket)) {}

  int socket() const final { return socket_.number(); }
  Result<IoState> send(const Request& request, ReplyMode mode) override;
  Result<IoState> resume() final { return unsent_.empty() ? receive_more() : send_more(); }

 protected:
  const Request& request() const { return *request_; }
  // `reply` is all that has arrived so far, and stays valid until more arrives.
  virtual Result<IoState> read_reply(std::string_view reply) = 0;

 private:
  static constexpr std::size_t kFirstBufferBytes = 32'768;

  Result<IoState> send_more();
  Result<IoState> receive_more();

  Descriptor socket_;
  const Request* request_ = nullptr;
  std::string_view unsent_;
  std::string buffer_ = std::string(kFirstBufferBytes, '\0');
  std::size_t received_ = 0;
};

}  // namespace orderbase::bench
