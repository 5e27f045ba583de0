#include "redis/connection.h"

#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>

#include <fmt/core.h>
#include <hiredis/hiredis.h>
#include <poll.h>

#include "base/bytes.h"

namespace orderbase::redis {
namespace {

using namespace std::chrono_literals;

constexpr auto kConnectTimeout = 700ms;
constexpr std::size_t kTlsRecordBytes = 16 << 10;

timeval as_timeval(std::chrono::microseconds time) {
  return {.tv_sec = time / 1s, .tv_usec = (time % 1s).count()};
}

Reply copy_of(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_NIL) return {};
  if (reply.type == REDIS_REPLY_INTEGER) return {Reply::Kind::kText, std::to_string(reply.integer)};
  if (reply.type != REDIS_REPLY_ARRAY) {
    return {reply.type == REDIS_REPLY_ERROR ? Reply::Kind::kError : Reply::Kind::kText,
            std::string(reply.str, reply.len)};
  }
  Reply array{Reply::Kind::kArray};
  for (const redisReply* element : std::span(reply.element, reply.elements))
    array.elements.push_back(copy_of(*element));
  return array;
}

// Without a login it sends PING, because the kernel accepts connections for a server that hangs.
Command first_command(const Login& login) {
  if (!login.user.empty()) return Command("AUTH", login.user, login.password);
  return login.password.empty() ? Command("PING") : Command("AUTH", login.password);
}

}  // namespace

std::int64_t Reply::number() const {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size()) return value;
  throw MalformedBytes("a number was expected, not " + excerpt(text));
}

const Reply& Reply::operator[](std::size_t index) const {
  if (index >= elements.size()) throw MalformedBytes("a list is too short");
  return elements[index];
}

std::map<std::string, Reply> Reply::as_map() const {
  std::map<std::string, Reply> fields;
  for (std::size_t i = 0; i < elements.size(); i += 2) fields[elements[i].text] = (*this)[i + 1];
  return fields;
}

void Connection::Free::operator()(redisContext* context) const {
  redisFree(context);
}

Result<Connection> Connection::open(const Address& address, const Login& login) {
  Connection connection;
  connection.address_ = address;
  connection.context_.reset(
      redisConnectWithTimeout(address.host.c_str(), address.port, as_timeval(kConnectTimeout)));
  if (!connection.context_) throw std::bad_alloc();
  if (connection.context_->err != 0) return connection.broken(ErrorCode::kUnavailable);
  redisEnableKeepAlive(connection.context_.get());
  if (login.tls == Tls::kOn || (login.tls == Tls::kUnlessLoopback && !address.is_loopback()))
    TRY(connection.start_tls(login));

  const Command hello = first_command(login);
  const Command select("SELECT", login.database);
  std::vector<const Command*> opening{&hello};
  if (login.database != 0) opening.push_back(&select);
  const Result<std::vector<Reply>> replies = connection.exchange(opening, kConnectTimeout);
  if (!replies) return Error{ErrorCode::kUnavailable, replies.error().message};
  for (const Reply& reply : *replies) {
    if (reply.is_error()) return connection.failure(ErrorCode::kUnavailable, "says: " + reply.text);
  }
  return connection;
}

Result<> Connection::start_tls(const Login& login) {
  net::TlsContext::Shared context = login.tls_context;
  if (!context) {
    static const Result<net::TlsContext::Shared> system_context =
        net::TlsContext::for_client_with({.ca_setting = kCaSetting});
    if (!system_context) return failure(ErrorCode::kUnavailable, system_context.error().message);
    context = *system_context;
  }
  tls_ = std::make_unique<net::TlsStream>(*context, context_->fd);
  redisSetTimeout(context_.get(), as_timeval(kConnectTimeout));
  if (tls_->connect(address_.host).state == net::IoResult::State::kDone) return {};
  return failure(
      ErrorCode::kUnavailable,
      fmt::format("failed the TLS handshake: {}. For a Redis without TLS, put tls=off in the URL",
                  tls_->failure().empty() ? "it does not answer" : tls_->failure()));
}

Result<std::vector<Reply>> Connection::exchange(std::span<const Command* const> commands,
                                                std::chrono::milliseconds timeout) {
  redisSetTimeout(context_.get(), as_timeval(timeout));
  TRY(send(commands));
  std::vector<Reply> replies;
  while (replies.size() < commands.size()) replies.push_back(TRY(receive()));
  return replies;
}

// Without TLS, hiredis sends them when the first reply is asked for.
Result<> Connection::send(std::span<const Command* const> commands) {
  for (const Command* command : commands) {
    std::vector<const char*> words;
    std::vector<std::size_t> sizes;
    for (const std::string& word : command->words) {
      words.push_back(word.data());
      sizes.push_back(word.size());
    }
    redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), words.data(),
                           sizes.data());
  }
  if (!tls_) return {};
  const net::IoResult sent = tls_->write({context_->obuf, sdslen(context_->obuf)}, {});
  sdssetlen(context_->obuf, 0);
  if (sent.state != net::IoResult::State::kDone) return broken_tls(sent.state);
  return {};
}

Result<Reply> Connection::receive() {
  const auto get_reply = tls_ ? redisGetReplyFromReader : redisGetReply;
  void* raw = nullptr;
  while (true) {
    if (get_reply(context_.get(), &raw) != REDIS_OK) return broken(ErrorCode::kOutcomeUnknown);
    if (raw != nullptr) break;
    std::array<char, kTlsRecordBytes> buffer;
    const auto [state, size] = tls_->read(buffer);
    if (state != net::IoResult::State::kDone) return broken_tls(state);
    redisReaderFeed(context_->reader, buffer.data(), size);
  }
  const std::unique_ptr<void, decltype(&freeReplyObject)> owner(raw, freeReplyObject);
  return copy_of(*static_cast<const redisReply*>(raw));
}

bool Connection::is_stale() const {
  pollfd socket{.fd = context_->fd, .events = POLLIN};
  return poll(&socket, 1, 0) != 0;
}

Error Connection::failure(ErrorCode code, std::string_view problem) const {
  return {code, fmt::format("Redis at {} {}", address_.to_string(), problem)};
}

Error Connection::broken(ErrorCode code) const {
  if (context_->err == REDIS_ERR_IO && errno == EAGAIN) return failure(code, "does not answer");
  return failure(code, fmt::format("cannot be reached: {}", &context_->errstr[0]));
}

Error Connection::broken_tls(net::IoResult::State state) const {
  using enum net::IoResult::State;
  const bool timed_out = state == kWantsRead || state == kWantsWrite;
  return failure(ErrorCode::kOutcomeUnknown,
                 timed_out ? "does not answer" : "cannot be reached: " + tls_->failure());
}

}  // namespace orderbase::redis
