#include "client/connection_pool.h"

#include <algorithm>
#include <chrono>

namespace orderbase::client {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kProbeAfter(2000);
constexpr milliseconds kProbeTimeout(2000);

// Tells a slow request from a server that has stopped answering, by asking on another connection.
class SilenceWatch {
 public:
  SilenceWatch(const net::Address& server, const net::TlsContext::Shared& tls,
               const Request& request)
      : server_(&server), tls_(&tls), request_(&request) {}

  // A probe that is refused ends nothing at once, because a stopping server still finishes the
  // requests that it has.
  bool operator()(milliseconds silence) {
    heard_at_ = std::max(heard_at_, SteadyClock::now() - silence);
    if (SteadyClock::now() - heard_at_ >= kProbeAfter && probe()) heard_at_ = SteadyClock::now();
    return request_->is_wanted() && SteadyClock::now() - heard_at_ < kProbeAfter + kProbeTimeout;
  }

 private:
  using SteadyClock = std::chrono::steady_clock;

  bool probe() const {
    const auto is_wanted = [this](milliseconds /*silence*/) { return request_->is_wanted(); };
    return http::Client(*server_, {kProbeTimeout, kProbeTimeout, is_wanted}, *tls_)
        .request("GET", "/healthz", {}, request_->stop)
        .has_value();
  }

  const net::Address* server_;
  const net::TlsContext::Shared* tls_;
  const Request* request_;
  SteadyClock::time_point heard_at_;
};

}  // namespace

std::string bearer_line(std::string_view token) {
  return token.empty() ? "" : "Authorization: Bearer " + std::string(token) + "\r\n";
}

Result<http::Reply> ConnectionPool::send(const Request& request) {
  if (server_.is_secure && !tls_) {
    return Error{ErrorCode::kUnavailable,
                 "cannot speak TLS with " + server_.url() + ": no authority is trusted"};
  }
  http::Client connection =
      request.keeps_connection ? take_connection() : http::Client(server_, {}, tls_);
  http::Timeouts timeouts = request.timeouts;
  if (request.is_wanted) timeouts.keeps_waiting = SilenceWatch(server_, tls_, request);
  connection.set_timeouts(std::move(timeouts));
  if (!request.greeting_headers.empty() && !connection.is_connected())
    TRY(greet(connection, request));
  connection.set_headers(request.headers);
  Result<http::Reply> reply =
      connection.request(request.method, request.target, request.body, request.stop, request.sink);
  if (!reply || !request.keeps_connection) return reply;
  connection.set_timeouts({});  // the watch points to this request
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(connection));
  return reply;
}

http::Client ConnectionPool::take_connection() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return http::Client(server_, {}, tls_);
  http::Client connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

Result<> ConnectionPool::greet(http::Client& connection, const Request& request) const {
  connection.set_headers(request.greeting_headers);
  const Result<http::Reply> reply = connection.request("GET", "/healthz", {}, request.stop);
  if (!reply) return Error{ErrorCode::kUnavailable, reply.error().message};
  if (connection.is_connected()) return {};
  return Error{ErrorCode::kUnavailable,
               server_.url() + " is stopping, or has too many connections; try again"};
}

}  // namespace orderbase::client
