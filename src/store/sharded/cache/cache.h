#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orders/order.h"

namespace orderbase::sharded {

// This folder holds the optional cache of answers, and its implementation on Redis. Any thread may
// call it, and no call fails. Entries may be lost at any time, since the databases have the truth.
// A crash loses invalidations that have not reached Redis, so every entry also expires.
//
// Writers only invalidate. A reader that misses gets a ticket, and can fill the entry only with
// that ticket. Invalidation cancels the ticket, so an answer read before a write is never cached
// after it.
class Cache {
 public:
  struct Entry {
    std::optional<std::string> value;
    std::string ticket;  // set on a miss, unless the cache is unavailable
  };

  virtual ~Cache() = default;

  virtual Entry find(const std::string& key, std::string_view field) = 0;
  // The fill may take effect later, or never.
  virtual void fill(const std::string& key, std::string_view field, const std::string& ticket,
                    std::string_view value) = 0;
  // Removes the keys with all their fields.
  virtual void invalidate(std::vector<std::string> keys) = 0;
};

inline std::string order_cache_key(OrderId id) {
  return "order:" + std::to_string(id);
}

inline std::string party_cache_key(std::string_view party) {
  return "party:" + std::string(party);
}

}  // namespace orderbase::sharded
