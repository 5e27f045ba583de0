#include "store/facts.h"

namespace orderbase {

Result<Decision> decide_in_store(Command&& command, const DecisionContext& context,
                                 FactSource& source, std::size_t& loaded_bytes) {
  Facts facts{.now = context.now, .policy = &context.policy};
  std::size_t bytes = 0;
  if (const std::optional<OrderId> id = id_in(command)) bytes = source.find(*id, facts.stored);
  if (const std::optional<RefKeyView> ref = ref_in(command); ref && !facts.stored)
    bytes = source.find_by_ref(*ref, facts.stored);
  if (bytes > kLargeOrderBytes && context.batch.admit_large_order)
    TRY(context.batch.admit_large_order());
  loaded_bytes += bytes;

  // Every path from here returns this one object, so that the order in it is not moved.
  return [&] {
    Result<Decision> decision = decide(std::move(command), std::move(facts), context.lifecycle);
    for (std::size_t i = 0; decision && i < decision->guards.size(); ++i) {
      const Guard& guard = decision->guards[i];
      const Result<Decimal> available = source.available(guard, decision->order);
      Result<> passed = available ? check_guard(guard, *available) : available.error();
      if (!passed) decision = std::move(passed.error());
    }
    return decision;
  }();
}

}  // namespace orderbase
