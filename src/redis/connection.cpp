#include "redis/connection.h"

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

constexpr auto kOpeningPatience = 700ms;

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

// Without a login it still asks something, because the kernel accepts for a server that hangs.
Command greeting(const Login& login) {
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

void Connection::Free::operator()(redisContext* context) const {
  redisFree(context);
}

Result<Connection> Connection::open(const Address& address, const Login& login) {
  Connection connection;
  connection.address_ = address;
  connection.context_.reset(
      redisConnectWithTimeout(address.host.c_str(), address.port, as_timeval(kOpeningPatience)));
  if (!connection.context_) throw std::bad_alloc();
  if (connection.context_->err != 0) return connection.broken(ErrorCode::kUnavailable);
  redisEnableKeepAlive(connection.context_.get());

  const Command hello = greeting(login);
  const Command select("SELECT", login.database);
  std::vector<const Command*> opening{&hello};
  if (login.database != 0) opening.push_back(&select);
  const Result<std::vector<Reply>> replies = connection.exchange(opening, kOpeningPatience);
  if (!replies) return Error{ErrorCode::kUnavailable, replies.error().message};
  for (const Reply& reply : *replies) {
    if (reply.is_error()) return connection.failure(ErrorCode::kUnavailable, "says: " + reply.text);
  }
  return connection;
}

Result<std::vector<Reply>> Connection::exchange(std::span<const Command* const> commands,
                                                std::chrono::milliseconds patience) {
  redisSetTimeout(context_.get(), as_timeval(patience));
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
  std::vector<Reply> replies;
  while (replies.size() < commands.size()) {
    void* raw = nullptr;
    if (redisGetReply(context_.get(), &raw) != REDIS_OK) return broken(ErrorCode::kOutcomeUnknown);
    const std::unique_ptr<void, decltype(&freeReplyObject)> owner(raw, freeReplyObject);
    replies.push_back(copy_of(*static_cast<const redisReply*>(raw)));
  }
  return replies;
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

}  // namespace orderbase::redis
