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

// Collects the ids of the orders that one part of a filter allows, a few at a time. A walk along
// the sorted index then need not read the other orders.
class Prefilter {
 public:
  virtual ~Prefilter() = default;

  // Collects a few more ids. Returns their number once it has them all.
  virtual std::optional<std::size_t> advance() = 0;
  // Returns false for an id that it has not reached yet.
  virtual bool rules_out(OrderId id) = 0;
  // Visits the orders. It may be called only after advance() has returned their number.
  virtual void for_each(const std::function<void(const Order&)>& visit) = 0;
};

// Reads a range of an index. That is not sorted by id, so it rules nothing out until it has ended.
class RangePrefilter final : public Prefilter {
 public:
  RangePrefilter(sql::Connection& db, AccessPath path, std::size_t memory_bytes);

  std::optional<std::size_t> advance() override;
  bool rules_out(OrderId id) override;
  void for_each(const std::function<void(const Order&)>& visit) override;

 private:
  sql::Connection& db_;
  AccessPath path_;
  std::size_t capacity_;
  sql::Statement rows_;
  std::vector<OrderId> found_;
  std::size_t count_ = 0;
  bool has_ended_ = false;
};

// Reads a query's terms by id, outwards from `start`. Ids mostly rise with time, so it need not go
// far to stay ahead of a walk by time that began there.
class TermPrefilter final : public Prefilter {
 public:
  using Reader = std::function<const Order&(OrderId)>;

  TermPrefilter(sql::Connection& db, const std::string& terms, OrderId start, bool ascending,
                std::size_t memory_bytes, Reader read);

  std::optional<std::size_t> advance() override;
  bool rules_out(OrderId id) override;
  void for_each(const std::function<void(const Order&)>& visit) override;

 private:
  struct HalfScan {
    bool ascends;
    sql::Statement rows;
    std::vector<OrderId> found;
    bool has_ended = false;

    bool precedes(OrderId one, OrderId other) const { return ascends ? one < other : other < one; }
    bool has_passed(OrderId id) const;
  };

  void step(HalfScan& half) const;

  OrderId start_;
  std::size_t capacity_;
  Reader read_;
  std::vector<HalfScan> halves_;  // first the one that the walk heads for
};

}  // namespace orderbase::backoffice
