#pragma once

#include <string>
#include <string_view>

#include "base/decimal.h"
#include "orders/order.h"

// An order as the copy's table holds it.
namespace orderbase::backoffice {

std::string encode_body(const Order& order);
// Into an order whose memory is used again, as a scan does millions of times.
void decode_body(std::string_view body, Order& order);

// Bytes that sort as the amounts do, and are equal for equal values.
std::string amount_key(const Decimal& amount);

}  // namespace orderbase::backoffice
