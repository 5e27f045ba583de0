#include "http/client.h"

#include <array>
#include <cerrno>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "http/buffers.h"
#include "http/wire.h"

// Plain sockets, because Asio's blocking calls cannot time out.
namespace orderbase::http {
namespace {

using std::chrono::milliseconds;

constexpr std::size_t kReadBytes = std::size_t{64} << 10;

// Only its message is used: the caller knows how far the request had come.
Error failure(int code) {
  return {ErrorCode::kUnavailable, std::generic_category().message(code)};
}

}  // namespace

class Client::Connection {
 public:
  explicit Connection(int family)
      : socket_(::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    if (socket_ >= 0) ::close(socket_);
  }

  static Result<std::unique_ptr<Connection>> open(const Address& server, milliseconds timeout) {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    const std::string port = std::to_string(server.port);
    if (const int code = getaddrinfo(server.host.c_str(), port.c_str(), &hints, &found)) {
      return Error{ErrorCode::kUnavailable, gai_strerror(code)};
    }
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> candidates(found, freeaddrinfo);
    for (const addrinfo* candidate = found;; candidate = candidate->ai_next) {
      auto connection = std::make_unique<Connection>(candidate->ai_family);
      const Result<> connected = connection->connect(*candidate, timeout);
      if (connected) return connection;
      if (candidate->ai_next == nullptr) return connected.error();
    }
  }

  Result<> secure(const TlsContext& context, const std::string& host, milliseconds timeout) {
    tls_ = std::make_unique<TlsStream>(context, socket_);
    while (true) {
      const Transfer::State state = tls_->connect(host).state;
      if (state == kDone) return {};
      if (state == kEnded || state == kFailed) return last_failure();
      TRY(await(state == kWantsInput ? POLLIN : POLLOUT, timeout));
    }
  }

  // Between requests there is nothing to read, unless the server has closed its end.
  bool is_reusable() const { return keep_alive_ && !await(POLLIN, milliseconds(0)); }

  void hang_up() const { ::shutdown(socket_, SHUT_RDWR); }

  Result<bool> send(std::string_view head, std::string_view body,
                    std::optional<milliseconds> timeout) const;
  Result<Reply> receive(bool answers_head, std::optional<milliseconds> timeout);

 private:
  using enum Transfer::State;

  Transfer write_some(std::string_view head, std::string_view body) const;
  Transfer read_some(std::span<char> room) const;

  Error last_failure() const {
    return tls_ ? Error{ErrorCode::kUnavailable, tls_->failure()} : failure(errno);
  }

  Result<> connect(const addrinfo& address, milliseconds timeout) const {
    if (socket_ < 0) return failure(errno);
    const int on = 1;
    setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (::connect(socket_, address.ai_addr, address.ai_addrlen) == 0) return {};
    if (errno != EINPROGRESS) return failure(errno);
    TRY(await(POLLOUT, timeout));
    int code = 0;
    socklen_t size = sizeof code;
    getsockopt(socket_, SOL_SOCKET, SO_ERROR, &code, &size);
    if (code != 0) return failure(code);
    return {};
  }

  // Returns the events that happened.
  Result<int> await(short events, std::optional<milliseconds> timeout) const {
    pollfd watched{.fd = socket_, .events = events};
    while (true) {
      const int ready = ::poll(&watched, 1, timeout ? static_cast<int>(timeout->count()) : -1);
      if (ready > 0) return watched.revents;
      if (ready == 0) return failure(ETIMEDOUT);
      if (errno != EINTR) return failure(errno);
    }
  }

  int socket_;
  std::unique_ptr<TlsStream> tls_;
  InputBuffer input_;
  bool keep_alive_ = false;
};

Transfer Client::Connection::write_some(std::string_view head, std::string_view body) const {
  if (tls_) return tls_->write(head, body);
  std::array parts{iovec{const_cast<char*>(head.data()), head.size()},
                   iovec{const_cast<char*>(body.data()), body.size()}};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  const ssize_t sent = ::sendmsg(socket_, &message, MSG_NOSIGNAL);
  if (sent >= 0) return {kDone, static_cast<std::size_t>(sent)};
  return {errno == EAGAIN ? kWantsRoom : kFailed};
}

Transfer Client::Connection::read_some(std::span<char> room) const {
  if (tls_) return tls_->read(room);
  const ssize_t size = ::recv(socket_, room.data(), room.size(), 0);
  if (size >= 0) return {size > 0 ? kDone : kEnded, static_cast<std::size_t>(size)};
  return {errno == EAGAIN ? kWantsInput : kFailed};
}

// False if the server answered or hung up before it had everything, as it does to a huge body.
Result<bool> Client::Connection::send(std::string_view head, std::string_view body,
                                      std::optional<milliseconds> timeout) const {
  // With TLS, input may also be a part of the handshake.
  const short awaited = tls_ ? POLLRDHUP | POLLOUT : POLLIN | POLLOUT;
  while (!head.empty() || !body.empty()) {
    const auto [state, sent] = write_some(head, body);
    const std::size_t of_head = std::min(sent, head.size());
    head.remove_prefix(of_head);
    body.remove_prefix(sent - of_head);
    if (state == kDone) continue;
    if (state != kWantsRoom || TRY(await(awaited, timeout)) != POLLOUT) return false;
  }
  return true;
}

Result<Reply> Client::Connection::receive(bool answers_head, std::optional<milliseconds> timeout) {
  ResponseParser parser(answers_head);
  while (!parser.is_done()) {
    // There is room for a whole record, so TLS keeps back nothing that the socket would not show.
    TRY(await(POLLIN, timeout));
    const auto [state, size] = read_some(input_.prepare(kReadBytes));
    if (state == kFailed) return last_failure();
    if (state == kDone) {
      input_.commit(size);
      input_.consume(TRY(parser.feed(input_.unread())));
    } else if (state == kEnded) {
      parser.feed_end();
      if (!parser.is_done()) return Error{ErrorCode::kUnavailable, "the connection was closed"};
    }
  }
  keep_alive_ = parser.keep_alive() && input_.unread().empty();
  return Reply{parser.status(), parser.take_body()};
}

Client::Client(Address server, Timeouts timeouts, TlsContext::Shared tls)
    : server_(std::move(server)), timeouts_(timeouts), tls_(std::move(tls)) {
  if (server_.is_secure && !tls_) throw std::invalid_argument("https needs a TlsContext");
}

Client::Client(Client&& other) noexcept = default;
Client& Client::operator=(Client&& other) noexcept = default;
Client::~Client() = default;

Result<Reply> Client::request(std::string_view method, std::string_view target,
                              std::string_view body, const std::stop_token& stop) {
  // It is put back only after a clean exchange.
  std::unique_ptr<Connection> connection = std::move(connection_);
  if (!connection || !connection->is_reusable()) {
    auto opened = Connection::open(server_, timeouts_.connect);
    if (!opened) return because(ErrorCode::kUnavailable, "cannot connect to", opened.error());
    connection = *std::move(opened);
    const Result<> secured =
        server_.is_secure ? connection->secure(*tls_, server_.host, timeouts_.connect) : Result<>();
    if (!secured) return because(ErrorCode::kUnavailable, "cannot speak TLS with", secured.error());
  }
  const std::stop_callback on_stop(stop, [open = connection.get()] { open->hang_up(); });

  const std::string head = fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\nContent-Length: {}\r\n{}\r\n",
                                       method, target, server_.to_string(), body.size(), fields_);
  const Result<bool> sent_all = connection->send(head, body, timeouts_.silence);
  if (!sent_all) return because(ErrorCode::kUnavailable, "cannot send to", sent_all.error());
  Result<Reply> reply = connection->receive(method == "HEAD", timeouts_.silence);
  if (!reply && !*sent_all)
    return because(ErrorCode::kUnavailable, "cannot send to", reply.error());
  if (!reply) return because(ErrorCode::kOutcomeUnknown, "no reply from", reply.error());
  if (*sent_all) connection_ = std::move(connection);
  return reply;
}

Error Client::because(ErrorCode code, std::string_view what, const Error& cause) const {
  return {code, fmt::format("{} {}: {}", what, server_.url(), cause.message)};
}

}  // namespace orderbase::http
