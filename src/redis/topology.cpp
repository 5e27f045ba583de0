#include "redis/topology.h"

#include <algorithm>
#include <array>
#include <vector>

#include <boost/crc.hpp>
#include <fmt/core.h>

namespace orderbase::redis {
namespace {

using namespace std::chrono_literals;

constexpr Slot kLastSlot = 16'383;
constexpr auto kDiscoveryTimeout = 700ms;
// This is short because a replaced primary accepts writes for several seconds, and loses them.
constexpr auto kSentinelCacheTime = 200ms;
constexpr auto kFailureCacheTime = 200ms;

Result<Reply> ask(ConnectionPool& pool, const Address& address, const Command& command) {
  Result<std::vector<Reply>> replies =
      pool.exchange(address, std::array{&command}, kDiscoveryTimeout, Purpose::kDiscovery);
  if (!replies) return Error{ErrorCode::kUnavailable, replies.error().message};
  return std::move(replies->front());
}

// A node that does not know its own host name reports "" or "?".
Address address_in(const Reply& host_and_port, const Address& asked) {
  const std::string& host = host_and_port[0].text;
  return {host.empty() || host == "?" ? asked.host : host,
          static_cast<std::uint16_t>(host_and_port[1].number())};
}

// Returns the replicas in a sentinel's list that may become the primary.
std::vector<Address> promotable(const Reply& replicas) {
  std::vector<Address> addresses;
  for (const Reply& replica : replicas.elements) {
    std::map<std::string, Reply> fields = replica.as_map();
    if (fields["slave-priority"].text != "0")
      addresses.push_back({fields["ip"].text, static_cast<std::uint16_t>(fields["port"].number())});
  }
  return addresses;
}

}  // namespace

Slot slot_of(std::string_view key) {
  const std::size_t open = key.find('{');
  const std::size_t close = key.find('}', open);
  if (close != std::string_view::npos && close > open + 1)
    key = key.substr(open + 1, close - open - 1);
  boost::crc_xmodem_t crc;
  crc.process_bytes(key.data(), key.size());
  return crc.checksum() & kLastSlot;
}

// Any node will redirect a key whose slot has no known primary.
const Address& Primaries::of(std::string_view key) const {
  const auto found = by_last_slot.lower_bound(slot_of(key));
  return (found != by_last_slot.end() ? found : by_last_slot.begin())->second;
}

Topology::Topology(const Location& location, ConnectionPool& pool)
    : location_(&location),
      pool_(&pool),
      sentinels_(location.sentinel_login, location.accepts_loss),
      known_(Error{ErrorCode::kUnavailable, "Redis has not been asked"}) {}

Result<std::shared_ptr<const Primaries>> Topology::primaries() {
  const auto is_current = [this] {
    const auto age = SteadyClock::now() - asked_at_;
    if (!known_) return age < kFailureCacheTime;
    return !is_stale_ && (location_->primary_name.empty() || age < kSentinelCacheTime);
  };
  std::unique_lock lock(mutex_);
  if (is_current()) return known_;
  // While one caller asks, the others go on with what is known.
  std::unique_lock asking(discovery_mutex_, std::try_to_lock);
  if (!asking && known_) return known_;
  const std::shared_ptr<const Primaries> before = known_.value_or(nullptr);
  lock.unlock();
  if (!asking) {
    asking.lock();
    lock.lock();
    return known_;
  }

  is_stale_ = false;
  Result<Primaries> found = discover(before.get());
  lock.lock();
  asked_at_ = SteadyClock::now();
  if (found) {
    known_ = std::make_shared<const Primaries>(*std::move(found));
  } else if (!before) {
    known_ = std::move(found.error());
  }
  return known_;
}

Result<std::vector<Address>> Topology::servers() {
  const std::shared_ptr<const Primaries> known = TRY(primaries());
  std::map<std::string, Address> found;
  const auto add = [&found](const Address& address) {
    found.emplace(address.to_string(), address);
  };
  for (const auto& [slot, address] : known->by_last_slot) add(address);
  std::ranges::for_each(known->replicas, add);
  if (!location_->primary_name.empty()) {
    for (const Address& sentinel : location_->addresses) {
      const Result<Reply> replicas =
          ask(sentinels_, sentinel, Command("SENTINEL", "REPLICAS", location_->primary_name));
      if (replicas) std::ranges::for_each(promotable(*replicas), add);
    }
  }
  std::vector<Address> addresses;
  addresses.reserve(found.size());
  for (const auto& [name, address] : found) addresses.push_back(address);
  return addresses;
}

Result<Primaries> Topology::discover(const Primaries* known) {
  std::vector<Address> candidates = location_->addresses;
  if (known != nullptr && known->is_cluster) {
    for (const auto& [slot, address] : known->by_last_slot) candidates.push_back(address);
  }
  std::ranges::stable_partition(
      candidates, [this](const Address& one) { return one.to_string() == last_to_answer_; });
  Result<Primaries> found;
  // The pool skips a server that hung, so the next call gets further down the list.
  const SteadyClock::time_point deadline = SteadyClock::now() + 1s;
  for (const Address& candidate : candidates) {
    if (SteadyClock::now() > deadline) break;
    found = location_->primary_name.empty() ? ask_node(candidate) : ask_sentinel(candidate);
    if (!found) continue;
    last_to_answer_ = candidate.to_string();
    break;
  }
  return found;
}

Result<Primaries> Topology::ask_sentinel(const Address& sentinel) {
  const Reply reply =
      TRY(ask(sentinels_, sentinel,
              Command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", location_->primary_name)));
  if (reply.elements.size() == 2)
    return Primaries{false, {{kLastSlot, address_in(reply, sentinel)}}};
  return Error{
      ErrorCode::kUnavailable,
      fmt::format("the sentinel at {} {}", sentinel.to_string(),
                  reply.is_error() ? "says: " + reply.text
                                   : "knows no primary " + excerpt(location_->primary_name))};
}

Result<Primaries> Topology::ask_node(const Address& node) {
  const Reply slots = TRY(ask(*pool_, node, Command("CLUSTER", "SLOTS")));
  const bool is_standalone = slots.text.starts_with("ERR") || slots.text.starts_with("NOPERM");
  if (is_standalone && location_->addresses.size() == 1)
    return Primaries{false, {{kLastSlot, node}}};
  Primaries cluster{.is_cluster = true};
  for (const Reply& range : slots.elements) {
    cluster.by_last_slot.emplace(static_cast<Slot>(range[1].number()), address_in(range[2], node));
    for (std::size_t i = 3; i < range.elements.size(); ++i)
      cluster.replicas.push_back(address_in(range[i], node));
  }
  if (!cluster.by_last_slot.empty()) return cluster;
  return Error{ErrorCode::kUnavailable,
               fmt::format("Redis at {} is not part of a working cluster: {}", node.to_string(),
                           slots.is_error() ? slots.text : "no node has any slot")};
}

}  // namespace orderbase::redis
