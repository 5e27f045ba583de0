#include "cluster/leader_connection.h"

#include <fmt/core.h>

#include "client/messages.h"
#include "kv/reopenable.h"

namespace orderbase::cluster {

Result<std::string> LeaderConnection::request(const Term& term, std::string_view method,
                                              std::string_view target, std::string_view body,
                                              const std::stop_token& stop) {
  const std::shared_ptr<client::ConnectionPool> pool = TRY(pool_for(term.leader.url));
  const kv::EitherStop either(stop, term.ended);
  const client::Request request{
      .method = method,
      .target = target,
      .body = body,
      // A replaced leader must not pass on a write that was given up, and sent again since.
      .headers = fmt::format("{}{}: admin\r\n", client::bearer_line(credentials_.token),
                             client::kForwardedHeader),
      .stop = either.token(),
      .timeouts = timeouts_};
  return client::body_or_error(TRY(pool->send(request)));
}

Result<std::shared_ptr<client::ConnectionPool>> LeaderConnection::pool_for(const std::string& url) {
  const std::scoped_lock lock(mutex_);
  if (pool_ && url_ == url) return pool_;
  net::Address address = TRY(net::Address::parse_url(url, "the leader's URL"));
  pool_ = std::make_shared<client::ConnectionPool>(std::move(address), credentials_.tls);
  url_ = url;
  return pool_;
}

}  // namespace orderbase::cluster
