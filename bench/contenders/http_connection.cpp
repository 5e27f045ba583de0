#include "contenders/http_connection.h"

#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include <sys/socket.h>

#include "contenders/http_messages.h"
#include "failure.h"
#include "socket.h"

namespace orderbase::bench {
namespace {

constexpr std::size_t kFirstBufferBytes = 32'768;
constexpr std::string_view kVersion = "HTTP/1.1 ";
constexpr std::string_view kEndOfHead = "\r\n\r\n";

Result<std::size_t> content_length(std::string_view head) {
  constexpr std::string_view kName = "\ncontent-length:";
  for (std::size_t at = 0; (at = head.find('\n', at)) != std::string_view::npos; ++at) {
    if (head.size() - at > kName.size() &&
        strncasecmp(&head[at], kName.data(), kName.size()) == 0) {
      return std::strtoull(&head[at + kName.size()], nullptr, 10);
    }
  }
  return failure("a reply has no Content-Length: " + excerpt(head));
}

class HttpConnection : public Connection {
 public:
  explicit HttpConnection(Descriptor socket) : socket_(std::move(socket)) {}

  int socket() const override { return socket_.number(); }

  Result<Progress> send(const Request& request, Reading /*reading*/) override {
    request_ = &request;
    unsent_ = request.parts.front();
    received_ = 0;
    return send_more();
  }

  Result<Progress> resume() override { return unsent_.empty() ? receive_more() : send_more(); }

  Result<Answer> take_answer() override { return read_answer(*request_, body_); }

 private:
  Result<Progress> send_more() {
    const ssize_t sent = ::send(socket(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) return system_failure("send a request");
    if (sent > 0) unsent_.remove_prefix(sent);
    return unsent_.empty() ? Progress::kWaitsToRead : Progress::kWaitsToWrite;
  }

  Result<Progress> receive_more() {
    if (received_ == buffer_.size()) buffer_.resize(2 * buffer_.size());
    const ssize_t size = recv(socket(), &buffer_[received_], buffer_.size() - received_, 0);
    if (size == 0) return failure("the server closed a connection");
    if (size < 0 && errno != EAGAIN) return system_failure("receive a reply");
    if (size > 0) received_ += size;
    return read_reply({buffer_.data(), received_});
  }

  Result<Progress> read_reply(std::string_view reply) {
    const std::size_t head_size = reply.find(kEndOfHead);
    if (head_size == std::string_view::npos) return Progress::kWaitsToRead;
    if (!reply.starts_with(kVersion)) return failure("a reply is not HTTP: " + excerpt(reply));
    body_ = reply.substr(head_size + kEndOfHead.size());
    if (body_.size() < TRY(content_length(reply.substr(0, head_size)))) {
      return Progress::kWaitsToRead;
    }
    TRY(check_reply(*request_, reply.substr(kVersion.size(), 3), body_));
    return Progress::kDone;
  }

  Descriptor socket_;
  const Request* request_ = nullptr;
  std::string_view unsent_;
  std::string buffer_ = std::string(kFirstBufferBytes, '\0');
  std::size_t received_ = 0;
  std::string_view body_;
};

}  // namespace

Result<std::unique_ptr<Connection>> connect_to_orderbase(std::uint16_t port) {
  return std::make_unique<HttpConnection>(TRY(connect_to_loopback(port)));
}

}  // namespace orderbase::bench
