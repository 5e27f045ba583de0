#include "store/queries.h"

#include "orders/limits.h"
#include "orders/order_json.h"

namespace orderbase {

Result<> check_list_filter(const OrderFilter& filter) {
  if (filter.buyer || filter.seller || filter.party || filter.ref || filter.tag) return {};
  return Error{ErrorCode::kInvalidParameter,
               "a list needs one of buyer, seller, party, ref or tag; to filter all orders, use "
               "/v1/search"};
}

bool PageBudget::admits(const Order& order) {
  const bool is_first = used_ == kEnvelopeBytes;
  used_ += json_size_bound(order) + 1;
  return is_first || used_ <= kMaxPageBytes;
}

}  // namespace orderbase
