#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "orders/command.h"

namespace orderbase {

// A stored order that has the ref and the seller of a key, but another buyer.
struct OtherBuyer {
  std::size_t key = 0;  // the key's index in the request
  OrderId id = 0;
  std::string buyer;
};

class RefSearch {
 public:
  virtual ~RefSearch() = default;

  // Returns one such order for each key that has any and is not stored itself, in no particular
  // order. On a sharded store the answer may lag, as a list by ref does.
  virtual Result<std::vector<OtherBuyer>> find_other_buyers(std::span<const RefKey> keys) = 0;
};

// The JSON that a server and its clients exchange: [[ref, buyer, seller]] and {"data": [...]}.
std::string encode_ref_keys(std::span<const RefKey> keys);
Result<std::vector<RefKey>> parse_ref_keys(std::string_view text);
std::string encode_other_buyers(std::span<const OtherBuyer> others);
Result<std::vector<OtherBuyer>> parse_other_buyers(std::string_view text, std::size_t keys);

}  // namespace orderbase
