#pragma once

#include <string>

#include "base/decimal.h"
#include "base/result.h"
#include "json/value.h"
#include "orders/items.h"

// The fields that requests and exports share, for the tables of json/fields.h.
namespace orderbase {

Result<Decimal> read_decimal(json::Value value);
// A compact object, or empty for one without members.
Result<std::string> read_detail(json::Value value);
Result<Items> read_items(json::Value value);

}  // namespace orderbase
