#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orders/order.h"

namespace orderbase::sharded {

// Answers that can be lost at any time. Writers only remove them. A reader that misses gets a
// ticket, which a removal voids, so that an answer read before a write is never kept after it.
// Nothing here fails, and all is safe from any thread.
class Cache {
 public:
  struct Entry {
    std::optional<std::string> value;
    std::string ticket;  // with no value; empty while the cache is out of use
  };

  virtual ~Cache() = default;

  virtual Entry find(const std::string& key, std::string_view field) = 0;
  // It may take effect later, or never.
  virtual void fill(const std::string& key, std::string_view field, const std::string& ticket,
                    std::string_view value) = 0;
  // With all their fields.
  virtual void forget(std::vector<std::string> keys) = 0;
};

inline std::string order_cache_key(OrderId id) {
  return "order:" + std::to_string(id);
}

inline std::string party_cache_key(std::string_view party) {
  return "party:" + std::string(party);
}

}  // namespace orderbase::sharded
