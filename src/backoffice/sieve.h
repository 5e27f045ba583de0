#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "backoffice/sqlite.h"
#include "orders/order.h"

namespace orderbase::backoffice {

// Collects the orders that have a query's terms, by id from `start` on and then round to it again.
// Ids mostly rise with time, so it soon runs ahead of a walk by time that began there, and spares
// the walk reading the orders in between.
class Sieve {
 public:
  Sieve(sql::Connection& db, std::string terms, OrderId start, bool ascending,
        std::size_t memory_bytes);

  // Finds one more, if it has room. Returns whether it has them all.
  bool advance();
  bool rules_out(OrderId id) const;

  const std::vector<OrderId>& found() const { return found_; }

 private:
  // Wraps round for the ids behind the start.
  std::uint64_t distance_to(OrderId id) const { return ascending_ ? id - start_ : start_ - id; }
  sql::Statement open(const char* comparison) const;

  sql::Connection& db_;
  std::string terms_;
  OrderId start_;
  bool ascending_;
  std::size_t capacity_;
  sql::Statement rows_;
  bool has_wrapped_ = false;
  std::vector<OrderId> found_;
};

}  // namespace orderbase::backoffice
