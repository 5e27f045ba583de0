#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backoffice/paths.h"
#include "backoffice/sqlite.h"
#include "orders/order.h"

namespace orderbase::backoffice {

// Collects the ids of the orders that one part of a filter allows, a few at a time. That spares a
// walk along the sorted index reading the others.
class Sieve {
 public:
  virtual ~Sieve() = default;

  // Returns how many there are, once it has them all.
  virtual std::optional<std::size_t> advance() = 0;
  // False where it does not know yet.
  virtual bool rules_out(OrderId id) = 0;
  // Once it has them all.
  virtual void for_each(const std::function<void(const Order&)>& visit) = 0;
};

// Along an index, so it knows nothing until it knows all.
class RangeSieve final : public Sieve {
 public:
  RangeSieve(sql::Connection& db, Path path, std::size_t memory_bytes);

  std::optional<std::size_t> advance() override;
  bool rules_out(OrderId id) override;
  void for_each(const std::function<void(const Order&)>& visit) override;

 private:
  sql::Connection& db_;
  Path path_;
  std::size_t capacity_;
  sql::Statement rows_;
  std::vector<OrderId> found_;
  std::size_t count_ = 0;
  bool has_ended_ = false;
};

// Reads a query's terms by id, outwards from `start`. Ids mostly rise with time, so it need not go
// far to stay ahead of a walk by time that began there.
class TermSieve final : public Sieve {
 public:
  using Reader = std::function<const Order&(OrderId)>;

  TermSieve(sql::Connection& db, const std::string& terms, OrderId start, bool ascending,
            std::size_t memory_bytes, Reader read);

  std::optional<std::size_t> advance() override;
  bool rules_out(OrderId id) override;
  void for_each(const std::function<void(const Order&)>& visit) override;

 private:
  struct Side {
    bool ascends;
    sql::Statement rows;
    std::vector<OrderId> found;
    bool has_ended = false;

    bool precedes(OrderId one, OrderId other) const { return ascends ? one < other : other < one; }
    bool has_passed(OrderId id) const;
  };

  void step(Side& side) const;

  OrderId start_;
  std::size_t capacity_;
  Reader read_;
  std::vector<Side> sides_;  // first the one that the walk heads for
};

}  // namespace orderbase::backoffice
