#pragma once

#include <string>
#include <string_view>

#include "orders/order.h"

// An order as the copy's table holds it.
namespace orderbase::backoffice {

std::string encode_body(const Order& order);
// Into an order whose memory is used again, as a scan does millions of times.
void decode_body(std::string_view body, Order& order);

}  // namespace orderbase::backoffice
