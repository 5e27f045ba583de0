#pragma once

#include <cstddef>
#include <optional>

#include "orders/decide.h"
#include "store/store.h"

// What every store reads before it calls decide().
namespace orderbase {

struct StoredOrder {
  Order order;
  std::size_t bytes = 0;  // about how much had to be read for it
};

// A store as its open commit sees it, with the effects of all the commands before this one.
class FactSource {
 public:
  virtual ~FactSource() = default;

  virtual std::optional<StoredOrder> find(OrderId id) = 0;
  virtual std::optional<StoredOrder> find_by_ref(const FullRef& ref) = 0;
  virtual Funds funds_of(const GuardedAccounts& accounts) = 0;
};

// Reads the facts for one command of `batch`, and adds the size of its stored order to
// `loaded_bytes`. What the source throws passes through.
Result<Facts> gather_facts(const Command& command, const Batch& batch, Timestamp now,
                           FactSource& source, std::size_t& loaded_bytes);

}  // namespace orderbase
