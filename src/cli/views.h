#pragma once

#include <string>

#include "json/value.h"

// A server's replies as text for people.
namespace orderbase::cli {

std::string show_order(json::Value order);
std::string show_order_page(json::Value page);
std::string show_balances(json::Value balances);

}  // namespace orderbase::cli
