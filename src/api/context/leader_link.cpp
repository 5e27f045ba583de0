#include "api/context/leader_link.h"

#include <optional>

#include "net/address.h"

namespace orderbase::api {

Result<http::Reply> LeaderLink::send(const cluster::Node& node, const cluster::Node::Leader& leader,
                                     client::Request request) {
  const client::Credentials peer = node.peer_credentials();
  const std::shared_ptr<client::ConnectionPool> pool = TRY(pool_for(leader, peer.tls));
  request.stop = closing_.get_token();
  // The peers' token makes the leader announce when it closes the connection. A request that
  // crosses with that close then reads the announcement as its refusal.
  request.greeting_headers = client::bearer_line(peer.token);
  // While nobody leads, this leader's answer is still the best to hope for.
  request.is_wanted = [&node, &leader] {
    const std::optional<cluster::Node::Leader> present = node.leader();
    return !present || present->id == leader.id;
  };
  return pool->send(request);
}

Result<std::shared_ptr<client::ConnectionPool>> LeaderLink::pool_for(
    const cluster::Node::Leader& leader, const net::TlsContext::Shared& tls) {
  const std::scoped_lock lock(mutex_);
  if (pool_ && leader_id_ == leader.id && tls_ == tls) return pool_;
  const Result<net::Address> address = net::Address::parse_url(leader.url, "the leader's URL");
  if (!address) return Error{ErrorCode::kUnavailable, address.error().message};
  leader_id_ = leader.id;
  tls_ = tls;
  pool_ = std::make_shared<client::ConnectionPool>(*address, tls);
  return pool_;
}

}  // namespace orderbase::api
