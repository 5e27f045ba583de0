#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/harness/prng.h"
#include "store/model/model.h"

namespace orderbase {

// Generates random commands. Names and times come from small sets, so they often collide, and many
// of the commands must be refused.
class Workload {
 public:
  explicit Workload(std::uint64_t seed) : prng_(seed) {}

  // `orders` are those that the batch may repeat or update.
  Batch next_batch(const Orders& orders, Timestamp now);
  PolicyChange next_policy_change(Timestamp now);

 private:
  Command next_command(const std::vector<const Order*>& orders);
  const Order& pick(const std::vector<const Order*>& orders, bool (*suits)(const Order&));
  CreateOrder new_order();
  CreateOrder repeat();
  CreateOrder mirror_of(const Order& order);
  PatchOrder patch_of(const Order& order);
  RefundOrder refund_of(const Order& order);
  EraseOrder erasure_of(const Order& order);
  RestoreOrder restore_of(const Order& order);
  Rule rule();

  std::string party();
  std::string status();
  Decimal amount();
  Items items();
  std::string detail();
  std::vector<LegRequest> legs(int percent_refunded);
  std::vector<LegRequest> legs_again(const Order& order, int percent_refunded);
  std::vector<RefundLine> refunded_legs(const Order& order);
  std::vector<std::string> tags();
  Timestamp expiry();
  Timestamp past_time();
  Timestamp time_near_update_of(const Order& order);

  template <typename T>
  std::optional<T> sometimes(int percent, T value) {
    return prng_.percent(percent) ? std::optional(std::move(value)) : std::nullopt;
  }

  Prng prng_;
  Timestamp now_ = 0;
  std::vector<CreateOrder> sent_;
  std::vector<Batch> with_refs_;
  std::vector<Order> exported_;
};

}  // namespace orderbase
