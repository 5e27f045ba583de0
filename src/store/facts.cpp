#include "store/facts.h"

namespace orderbase {
namespace {

std::optional<StoredOrder> find_stored(const Command& command, FactSource& source) {
  if (const std::optional<OrderId> id = id_in(command)) {
    if (std::optional<StoredOrder> found = source.find(*id)) return found;
  }
  const std::optional<FullRef> ref = ref_in(command);
  return ref ? source.find_by_ref(*ref) : std::nullopt;
}

}  // namespace

Result<Facts> gather_facts(const Command& command, const Batch& batch, Timestamp now,
                           FactSource& source, std::size_t& loaded_bytes) {
  Facts facts{.now = now};
  if (std::optional<StoredOrder> stored = find_stored(command, source)) {
    if (stored->bytes > kLargeOrderBytes && batch.admit_large_order) TRY(batch.admit_large_order());
    loaded_bytes += stored->bytes;
    facts.stored = std::move(stored->order);
  }
  if (const auto accounts = guarded_accounts(command, facts.stored))
    facts.funds = source.funds_of(*accounts);
  return facts;
}

}  // namespace orderbase
