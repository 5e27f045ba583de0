#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <stop_token>

#include "base/result.h"
#include "client/connection_pool.h"
#include "cluster/node.h"
#include "http/client.h"

namespace orderbase::api {

// A follower's connections to whichever server leads. Safe from any thread.
class LeaderLink {
 public:
  // Blocks until the leader answers, is replaced or stops answering. The error is kUnavailable if
  // it surely has not done the request, and otherwise kOutcomeUnknown.
  Result<http::Reply> send(const cluster::Node& node, const cluster::Node::Leader& leader,
                           client::Request request);

  // Ends the requests in flight, and later ones.
  void close() { closing_.request_stop(); }

 private:
  Result<std::shared_ptr<client::ConnectionPool>> pool_for(const cluster::Node::Leader& leader,
                                                           const net::TlsContext::Shared& tls);

  std::stop_source closing_;
  std::mutex mutex_;
  std::uint64_t leader_id_ = 0;
  net::TlsContext::Shared tls_;
  std::shared_ptr<client::ConnectionPool> pool_;
};

}  // namespace orderbase::api
