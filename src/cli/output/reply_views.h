#pragma once

#include <span>
#include <string>

#include "json/value.h"
#include "orders/policy.h"

// A server's replies as text for a terminal.
namespace orderbase::cli {

std::string show_order(json::Value order);
std::string show_order_page(json::Value page);
std::string show_balances(json::Value balances);
std::string show_account_page(json::Value page);
std::string show_entry_page(json::Value page);
std::string show_rules(std::span<const Rule> rules);

}  // namespace orderbase::cli
