#include "contenders/http_connection.h"

#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include "contenders/bare_connection.h"
#include "contenders/http_messages.h"
#include "failure.h"
#include "socket.h"

namespace orderbase::bench {
namespace {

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

class HttpConnection : public BareConnection {
 public:
  using BareConnection::BareConnection;

  Result<Answer> take_answer() override { return read_answer(request(), body_); }

 private:
  Result<Progress> read_reply(std::string_view reply) override {
    const std::size_t head_size = reply.find(kEndOfHead);
    if (head_size == std::string_view::npos) return Progress::kWaitsToRead;
    if (!reply.starts_with(kVersion)) return failure("a reply is not HTTP: " + excerpt(reply));
    body_ = reply.substr(head_size + kEndOfHead.size());
    if (body_.size() < TRY(content_length(reply.substr(0, head_size)))) {
      return Progress::kWaitsToRead;
    }
    TRY(check_reply(request(), reply.substr(kVersion.size(), 3), body_));
    return Progress::kDone;
  }

  std::string_view body_;
};

}  // namespace

Result<std::unique_ptr<Connection>> connect_to_orderbase(std::uint16_t port) {
  return std::make_unique<HttpConnection>(TRY(connect_to_loopback(port)));
}

}  // namespace orderbase::bench
