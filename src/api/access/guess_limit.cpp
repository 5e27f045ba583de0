#include "api/access/guess_limit.h"

#include <algorithm>

#include <arpa/inet.h>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/core.h>

#include "base/text.h"
#include "net/address.h"

namespace orderbase::api {
namespace {

constexpr std::size_t kGuessSlots = 8'192;
constexpr int kClientGuesses = 10;
constexpr int kClientsPerPeer = 10;

// An IPv6 address is cut to its /64, because one subscriber usually has all of that network.
std::string network_of(const std::string& address) {
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, address.c_str(), &v4) == 1)
    return {reinterpret_cast<const char*>(&v4), sizeof v4};
  if (inet_pton(AF_INET6, address.c_str(), &v6) != 1) return {};
  const std::string bytes(reinterpret_cast<const char*>(&v6), sizeof v6);
  return IN6_IS_ADDR_V4MAPPED(&v6) ? bytes.substr(sizeof v6 - sizeof v4)
                                   : bytes.substr(0, sizeof v6 / 2);
}

// A proxy appends to the header, or adds another one. The client can forge all the earlier values.
std::string last_forwarded_for(const http::Request& request) {
  constexpr std::string_view kStart = "\nx-forwarded-for:";
  std::string text = '\n' + lower_case(request.fields);
  const std::size_t found = text.rfind(kStart);
  if (found == std::string::npos) return {};
  text.erase(0, found + kStart.size());
  text = text.substr(0, text.find('\n'));
  text = boost::trim_copy(text.substr(text.rfind(',') + 1));
  const Result<net::Address> with_port = net::Address::parse(text, "X-Forwarded-For");
  return with_port ? with_port->host : text;
}

}  // namespace

ClientAddress ClientAddress::of(const std::string& peer, const http::Request& request) {
  return {network_of(peer), network_of(last_forwarded_for(request))};
}

GuessLimit::GuessLimit() : clients_(kGuessSlots), peers_(kGuessSlots), wrong_tokens_(kGuessSlots) {}

bool GuessLimit::allows(const ClientAddress& address, std::uint64_t token, bool is_right,
                        Time now) {
  constexpr std::chrono::milliseconds kClientStep = kGuessInterval;
  constexpr std::chrono::milliseconds kPeerStep = kClientStep / kClientsPerPeer;
  constexpr std::chrono::milliseconds kWindow = kClientStep * kClientGuesses;
  const std::string peer_key = fmt::format("{}:{}:", seed_, address.peer);

  const std::scoped_lock lock(mutex_);
  // A repeat of a wrong token does not count: a program with a revoked token is not guessing.
  std::optional<std::uint64_t>& wrong = wrong_tokens_[token % kGuessSlots];
  if (wrong == token && !is_right) return true;
  Time& client = clients_[hash_of(peer_key + address.forwarded_for) % kGuessSlots];
  Time& peer = peers_[hash_of(peer_key) % kGuessSlots];
  const Time client_next = std::max(client, now) + kClientStep;
  const Time peer_next = std::max(peer, now) + kPeerStep;
  if (std::max(client_next, peer_next) > now + kWindow) return false;
  if (is_right) return true;
  wrong = token;
  client = client_next;
  peer = peer_next;
  return true;
}

}  // namespace orderbase::api
