#include "http/fixture.h"

#include <array>
#include <cerrno>
#include <thread>
#include <utility>

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

namespace orderbase::http {
namespace {

constexpr std::chrono::seconds kTimeout{30};

}  // namespace

RawClient::RawClient(const net::Address& server) : socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
  const timeval timeout{.tv_sec = kTimeout.count()};
  const int on = 1;
  const int window = 64 * kKiB;  // so that the kernel cannot take a large response for us
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  setsockopt(socket_, SOL_SOCKET, SO_RCVBUF, &window, sizeof window);
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(server.port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  connected_ = ::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

RawClient::~RawClient() {
  ::close(socket_);
}

bool RawClient::send(std::string_view bytes) const {
  return std::cmp_equal(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL), bytes.size());
}

void RawClient::end_output() const {
  ::shutdown(socket_, SHUT_WR);
}

bool RawClient::fill() {
  std::array<char, 64 * kKiB> buffer;
  const ssize_t size = ::recv(socket_, buffer.data(), buffer.size(), 0);
  if (size > 0) received_.append(buffer.data(), static_cast<std::size_t>(size));
  if (size < 0 && errno == EAGAIN) ADD_FAILURE() << "the server neither answered nor closed";
  if (size < 0 && errno == ECONNRESET) was_reset_ = true;
  return size > 0;
}

std::string RawClient::receive_until(std::string_view end) {
  while (received_.find(end) == std::string::npos) {
    if (!fill()) return std::exchange(received_, {});
  }
  std::string text = received_.substr(0, received_.find(end) + end.size());
  received_.erase(0, text.size());
  return text;
}

RawClient::Message RawClient::receive() {
  constexpr std::string_view kLength = "Content-Length: ";
  Message message{.head = receive_until("\r\n\r\n")};
  if (message.head.empty()) return message;
  message.status = std::stoi(message.head.substr(message.head.find(' ')));
  const std::size_t stated = message.head.find(kLength);
  if (stated == std::string::npos) return message;
  const std::size_t size = std::stoul(message.head.substr(stated + kLength.size()));
  while (received_.size() < size && fill()) {
  }
  message.body = received_.substr(0, size);
  received_.erase(0, size);
  return message;
}

std::string RawClient::receive_rest() {
  while (fill()) {
  }
  return std::exchange(received_, {});
}

std::string get(std::string_view target) {
  return "GET " + std::string(target) + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
}

std::string post_head(std::string_view target, std::size_t body_size) {
  return "POST " + std::string(target) +
         " HTTP/1.1\r\nContent-Length: " + std::to_string(body_size) + "\r\n\r\n";
}

void ServerTest::echo(const Exchange& exchange, Request& request) {
  exchange.respond({.body = request.method + ' ' + request.target + ' ' + request.body});
}

void ServerTest::start(Handler special) {
  Handlers handlers{
      .on_request =
          [this, special = std::move(special)](const Exchange& exchange, Request& request) {
            if (request.target.starts_with("/special")) return special(exchange, request);
            if (!request.target.starts_with("/hold")) return echo(exchange, request);
            const std::scoped_lock lock(mutex_);
            held_.push_back(exchange);
          },
      .format_error =
          [](const Error& error) {
            return Response{http_status_of(error.code),
                            std::string(name_of(error.code)) + ": " + error.message};
          },
      .on_head = [](const Request& head, RequestInfo& info) -> std::optional<Response> {
        info.may_be_costly = head.target.ends_with("?costly");
        info.is_from_peer = info.is_from_peer || head.target.ends_with("?peer");
        return std::nullopt;
      }};
  server_ = Server::start(options_, std::move(handlers)).value();
}

Exchange ServerTest::take_held() {
  eventually([this] {
    const std::scoped_lock lock(mutex_);
    return !held_.empty();
  });
  const std::scoped_lock lock(mutex_);
  Exchange exchange = held_.at(0);
  held_.erase(held_.begin());
  return exchange;
}

void ServerTest::answer(const Exchange& held, std::string body) {
  held.post([body = std::move(body)](const Exchange& open) { open.respond({.body = body}); });
}

Reply ServerTest::ask(std::string_view method, std::string_view target,
                      std::string_view body) const {
  return Client(address()).request(method, target, body).value();
}

}  // namespace orderbase::http
