#include "client/server_list.h"

#include <optional>
#include <string>
#include <utility>

#include "client/messages.h"

namespace orderbase::client {
namespace {

// Returns kUnavailable or kOutcomeUnknown if another server may do better, and otherwise nothing.
std::optional<ErrorCode> server_failure_in(const Result<http::Reply>& reply) {
  if (reply && reply->status < 500) return std::nullopt;
  const ErrorCode code = reply ? body_or_error(*reply).error().code : reply.error().code;
  if (code == ErrorCode::kUnavailable || code == ErrorCode::kOutcomeUnknown) return code;
  return std::nullopt;
}

}  // namespace

ServerList::ServerList(std::vector<net::Address> servers, const net::TlsContext::Shared& tls)
    : servers_(std::move(servers)) {
  set_tls(tls);
}

void ServerList::set_tls(const net::TlsContext::Shared& tls) {
  const std::scoped_lock lock(mutex_);
  pools_.clear();
  for (const net::Address& server : servers_)
    pools_.push_back(std::make_shared<ConnectionPool>(server, tls));
}

void ServerList::stop_on(std::stop_token stop) {
  const std::scoped_lock lock(mutex_);
  stop_ = std::move(stop);
}

ServerList::Sent ServerList::send(Request request, Resend resend) {
  bool has_sunk = false;
  if (request.sink) {
    request.sink = [&has_sunk, sink = std::move(request.sink)](std::string_view piece) {
      has_sunk = true;
      return sink(piece);
    };
  }
  // If all fail, a server's own reason says more than that another cannot be reached.
  std::optional<Sent> refusal;
  std::string unreached;
  for (std::size_t tried = 1, server = current_;; ++tried) {
    Sent sent{send_to(server, request), server};
    const std::optional<ErrorCode> failure = server_failure_in(sent.reply);
    if (!failure || request.stop.stop_requested()) return sent;
    if (resend == Resend::kIfNotReceived && sent.reply) return sent;
    std::size_t failed = std::exchange(server, (server + 1) % servers_.size());
    current_.compare_exchange_strong(failed, server);
    if (has_sunk || (failure == ErrorCode::kOutcomeUnknown && resend != Resend::kAlways))
      return sent;
    if (sent.reply) {
      refusal = sent;
    } else {
      sent.reply.error().message.insert(0, unreached);
      unreached = sent.reply.error().message + "; ";
    }
    if (tried == servers_.size()) return std::move(refusal).value_or(std::move(sent));
  }
}

Result<http::Reply> ServerList::send_to(std::size_t server, Request request) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<ConnectionPool> pool = pools_.at(server);
  const std::stop_token all_requests = stop_;
  lock.unlock();
  const std::stop_source either;
  const auto stop = [&either] { either.request_stop(); };
  const std::stop_callback on_all(all_requests, stop);
  const std::stop_callback on_own(std::exchange(request.stop, either.get_token()), stop);
  // With no other server to go to, waiting for a paused one is the best that can be done.
  if (servers_.size() > 1) request.is_wanted = [] { return true; };
  return pool->send(request);
}

}  // namespace orderbase::client
