#include "store/refusals.h"

namespace orderbase {

Result<> check_has_subject(const OrderFilter& filter) {
  if (filter.buyer || filter.seller || filter.party || filter.ref) return {};
  return Error{ErrorCode::kInvalidParameter,
               "a list needs one of buyer, seller, party or ref; to filter all orders, use "
               "/v1/search"};
}

Error too_many_large_orders() {
  return {
      ErrorCode::kTooLarge,
      "the stored orders that this batch is about are too large together; send fewer at a time"};
}

void disown_new_id(Error& error) {
  error.order_id.reset();
  error.message = error.param + " is that of an earlier, different order of this batch";
}

Error maintenance_is_running() {
  return {ErrorCode::kOverloaded, "a verify or a rebuild is running already"};
}

Error maintenance_was_stopped() {
  return {ErrorCode::kUnavailable, "stopped before it had finished"};
}

}  // namespace orderbase
