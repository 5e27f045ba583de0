#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "orders/decide.h"
#include "store/store.h"

// How every store decides a command: it reads the facts, calls decide(), and checks the guards.
namespace orderbase {

// A store as its open commit sees it, with the effects of all the commands before this one.
class FactSource {
 public:
  virtual ~FactSource() = default;

  // If the order exists, these move it into `found`, and return about how many bytes it took to
  // read. An order is large, so it is not returned.
  virtual std::size_t find(OrderId id, std::optional<Order>& found) = 0;
  virtual std::size_t find_by_ref(const RefKeyView& ref, std::optional<Order>& found) = 0;
  // The guarded account's balance less its holds, or why the store cannot guard it for this order.
  virtual Result<Decimal> available(const Guard& guard, const Order& order) = 0;
};

// What the commands of one batch are decided under.
struct DecisionContext {
  const Batch& batch;
  const Lifecycle& lifecycle;
  const Policy& policy;
  Timestamp now = 0;
};

// Decides one command of the batch, and adds the size of its stored order to `loaded_bytes`. What
// the source throws passes through.
Result<Decision> decide_in_store(Command&& command, const DecisionContext& context,
                                 FactSource& source, std::size_t& loaded_bytes);

}  // namespace orderbase
