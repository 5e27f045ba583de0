#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/identity.h"
#include "http/message.h"

namespace orderbase::api {

// A client that has reached its limit of wrong tokens may try one more after this interval.
inline constexpr std::chrono::seconds kGuessInterval(6);

// The addresses that wrong tokens are counted against. Each is an IPv4 address or an IPv6 /64.
struct ClientAddress {
  static ClientAddress of(const std::string& peer, const http::Request& request);

  std::string peer;
  std::string forwarded_for;  // the last in X-Forwarded-For, which a peer can forge; or empty
};

// Limits how many different wrong tokens a client may try. All the clients behind one peer also
// share a limit that is ten times as high. So one client cannot lock out the others, and forging
// X-Forwarded-For gains little. It uses a fixed amount of memory. Safe from any thread.
class GuessLimit {
 public:
  using Time = std::chrono::steady_clock::time_point;

  GuessLimit();

  // Returns whether the client may learn if a token is right. `token` is the token's hash.
  bool allows(const ClientAddress& address, std::uint64_t token, bool is_right, Time now);

 private:
  const std::uint64_t seed_ = random_number();
  std::mutex mutex_;
  // For each hash of an address, the time at which all its wrong tokens will be forgotten.
  // Addresses that collide share a limit.
  std::vector<Time> clients_;
  std::vector<Time> peers_;
  std::vector<std::optional<std::uint64_t>> wrong_tokens_;  // recent ones, by hash
};

}  // namespace orderbase::api
