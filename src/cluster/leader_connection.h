#pragma once

#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "client/client.h"
#include "client/connection_pool.h"
#include "cluster/leader_watch.h"
#include "http/client.h"

namespace orderbase::cluster {

// For this server's own requests to whichever other server leads. It keeps its connections. Safe
// from any thread.
class LeaderConnection {
 public:
  LeaderConnection(client::Credentials credentials, http::Timeouts timeouts)
      : credentials_(std::move(credentials)), timeouts_(std::move(timeouts)) {}

  // Returns the reply's body, or the errors of http::Client::request() and of the leader. The
  // request is given up when the term ends, so a paused leader holds it no longer than the lead.
  Result<std::string> request(const Term& term, std::string_view method, std::string_view target,
                              std::string_view body, const std::stop_token& stop);

 private:
  Result<std::shared_ptr<client::ConnectionPool>> pool_for(const std::string& url);

  const client::Credentials credentials_;
  const http::Timeouts timeouts_;
  std::mutex mutex_;
  std::string url_;
  std::shared_ptr<client::ConnectionPool> pool_;
};

}  // namespace orderbase::cluster
