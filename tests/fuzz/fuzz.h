#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "orders/order.h"

namespace orderbase::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  void (*check)(std::string_view input);  // aborts if a property does not hold
  // The first inputs. They are code, so that those in a stored form follow its changes.
  Seeds (*seeds)();
};

extern const Target kBlocks, kCursors, kDecimals, kMapping, kOrders, kTimes;

[[noreturn]] void fail(std::string_view claim, const char* file, int line);

#define REQUIRE(...) \
  ((__VA_ARGS__) ? void() : ::orderbase::fuzz::fail(#__VA_ARGS__, __FILE__, __LINE__))

template <typename T>
T required(Result<T> result, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (!result) fail(result.error().message, file, line);
  return value_of(std::move(result));
}

// A refusal must blame the caller, in words that can be put into JSON.
void check_refusal(const Error& error);

// Removes the first line from `text`, and returns it without its end.
std::string_view take_line(std::string_view& text);

// All of an order, so that equal text means equal orders.
std::string exported(const Order& order);

// An order of ada's that held, was paid and was partly refunded, with every field of money.
Order order_with_money();

// A folder that goes when the process exits.
std::filesystem::path scratch_folder();

}  // namespace orderbase::fuzz
