#pragma once

#include <cstddef>

#include "orders/limits.h"
#include "orders/order.h"
#include "orders/order_json.h"

namespace orderbase {

// Ends a page of orders before its JSON passes kMaxPageBytes. The first order always fits.
class PageBudget {
 public:
  bool admits(const Order& order) {
    const bool is_first = used_ == kEnvelopeBytes;
    used_ += json_size_bound(order) + 1;
    return is_first || used_ <= kMaxPageBytes;
  }

 private:
  static constexpr std::size_t kEnvelopeBytes = 256;  // the cursor, the total and their keys

  std::size_t used_ = kEnvelopeBytes;
};

}  // namespace orderbase
