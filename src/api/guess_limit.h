#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "http/message.h"

namespace orderbase::api {

// A client that has used up its wrong tokens gets another after this long.
inline constexpr std::chrono::seconds kGuessInterval(6);

// Who sent a request. Each is an IPv4 address, or the first half of an IPv6 one.
struct Sender {
  static Sender of(const std::string& peer, const http::Request& request);

  std::string peer;
  std::string forwarded_for;  // the last in X-Forwarded-For, which a peer can make up; or empty
};

// Limits the different wrong tokens that a client may try. All the clients behind one peer share a
// limit that is ten times as high, so one cannot use it up, and making up clients gains little.
// Its memory is fixed. Safe from any thread.
class GuessLimit {
 public:
  using Time = std::chrono::steady_clock::time_point;

  GuessLimit();

  // Whether the sender may learn if a token is right. `token` is a hash of it.
  bool allows(const Sender& sender, std::uint64_t token, bool is_right, Time now);

 private:
  const std::uint64_t seed_ = random_number();
  std::mutex mutex_;
  // By hash, when a sender's wrong tokens will all be forgotten. Senders that collide share one.
  std::vector<Time> clients_;
  std::vector<Time> peers_;
  std::vector<std::optional<std::uint64_t>> wrong_tokens_;  // recent ones, by hash
};

}  // namespace orderbase::api
