#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "connection.h"
#include "socket.h"

namespace orderbase::bench {

// Sends the bytes of a request's first part, and gathers those of the reply.
class BareConnection : public Connection {
 public:
  explicit BareConnection(Descriptor socket) : socket_(std::move(socket)) {}

  int socket() const final { return socket_.number(); }
  Result<Progress> send(const Request& request, Reading reading) override;
  Result<Progress> resume() final { return unsent_.empty() ? receive_more() : send_more(); }

 protected:
  const Request& request() const { return *request_; }
  // Is given all that has arrived so far, which stays valid until more does.
  virtual Result<Progress> read_reply(std::string_view reply) = 0;

 private:
  static constexpr std::size_t kFirstBufferBytes = 32'768;

  Result<Progress> send_more();
  Result<Progress> receive_more();

  Descriptor socket_;
  const Request* request_ = nullptr;
  std::string_view unsent_;
  std::string buffer_ = std::string(kFirstBufferBytes, '\0');
  std::size_t received_ = 0;
};

}  // namespace orderbase::bench
