#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "orders/command.h"

// The data folder holds the benchmark's orders, its queries and their correct answers, independent
// of any backend. It has no threads. This header defines the queries.
namespace orderbase::bench {

inline constexpr std::uint64_t kPageSize = 20;
inline constexpr std::uint64_t kBatchSize = 500;

// Answered with the new order's id.
struct Create {
  CreateOrder order;
};

// Answered with an id for each order.
struct CreateBatch {
  std::vector<CreateOrder> orders;
};

// Answered with the order.
struct Get {
  OrderId id = 0;
  std::uint64_t index = 0;  // its position among the stored orders, for the checker
};

enum class Role : std::uint8_t { kBuyer, kSeller };

struct Filter {
  std::string type;
  std::string symbol;
  std::string status;
};

struct List {
  Role role = Role::kSeller;
  std::string party;
  std::optional<Filter> filter;
};

// Answered with orders, newest first.
struct Page {
  List list;
  std::uint64_t number = 1;
};

// Answered with the number of orders in the list.
struct Total {
  List list;
};

// Answered with the balance.
struct BalanceOf {
  std::string party;
  std::string symbol;
};

enum class ReportKind : std::uint8_t {
  kTopSellers,  // the ten with the most settled, in each symbol
  kByDay,       // in UTC
};

// Answered with rows of: a seller or a day's start, a symbol, a count, the amount, the settled sum.
struct Report {
  ReportKind kind;
  Timestamp from;
  Timestamp to;
};

using Query = std::variant<Create, CreateBatch, Get, Page, Total, BalanceOf, Report>;

// An order is a row of its id and then kColumns. Any other value is a row by itself.
using Row = std::vector<std::string>;
using Answer = std::vector<Row>;

inline const char* name_of(Role role) {
  return role == Role::kBuyer ? "buyer" : "seller";
}

}  // namespace orderbase::bench
