#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "orders/order.h"

namespace orderbase {

// What no two orders share.
struct RefKey {
  std::string ref;
  std::string buyer;
  std::string seller;
};

// A stored order with the ref and the seller of a key.
struct OtherBuyer {
  std::size_t key = 0;  // its index
  OrderId id = 0;
  std::string buyer;
};

class RefSearch {
 public:
  virtual ~RefSearch() = default;

  // One such order for each key that has any and is not stored itself, in no particular order. A
  // sharded store sees what lists by ref see.
  virtual Result<std::vector<OtherBuyer>> find_other_buyers(std::span<const RefKey> keys) = 0;
};

// As a server and its clients exchange them: [[ref, buyer, seller]] and {"data": [...]}.
std::string encode_ref_keys(std::span<const RefKey> keys);
Result<std::vector<RefKey>> parse_ref_keys(std::string_view text);
std::string encode_other_buyers(std::span<const OtherBuyer> others);
Result<std::vector<OtherBuyer>> parse_other_buyers(std::string_view text, std::size_t keys);

}  // namespace orderbase
