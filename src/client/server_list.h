#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "base/result.h"
#include "client/connection_pool.h"
#include "http/client.h"
#include "net/address.h"
#include "net/tls.h"

namespace orderbase::client {

// When a request that has failed goes to the next server.
enum class Resend : std::uint8_t {
  kIfNotReceived,  // for work on one server's copy, whose answer counts whatever it is
  kIfNotDone,      // for a write
  kAlways,         // for a read, unless its sink has taken a part
};

// Servers of one store, any of which takes any request. Requests stay with one until it fails. Safe
// from any thread.
class ServerList {
 public:
  struct Sent {
    Result<http::Reply> reply;
    std::size_t server = 0;  // the last that was tried
  };

  // There must be at least one server.
  ServerList(std::vector<net::Address> servers, const net::TlsContext::Shared& tls);

  // These two apply to later requests.
  void set_tls(const net::TlsContext::Shared& tls);
  void stop_on(std::stop_token stop);

  // Tries each server at most once.
  Sent send(Request request, Resend resend);
  Result<http::Reply> send_to(std::size_t server, Request request);

 private:
  const std::vector<net::Address> servers_;
  std::atomic<std::size_t> current_ = 0;
  std::mutex mutex_;
  std::vector<std::shared_ptr<ConnectionPool>> pools_;
  std::stop_token stop_;
};

}  // namespace orderbase::client
