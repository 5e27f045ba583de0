#include "store/sharded/write/footprints.h"

#include <map>
#include <optional>
#include <set>

#include "orders/decide.h"
#include "orders/postings.h"
#include "store/sharded/write/named_orders.h"

namespace orderbase::sharded {
namespace {

// What is known of the order that a command is about.
struct OrderOutline {
  std::optional<Slot> seller;
  std::set<Slot> legs;          // the slots of their parties
  bool buyer_has_floor = true;  // in the order's own symbol
};

bool has_floor(const Policy& policy, std::string_view party, std::string_view symbol) {
  return policy.has_floors() && policy.limits_of(party, symbol).min_balance.has_value();
}

// Whether its effects depend on a stored order's parties, which it does not name.
bool updates_stored_order(const Command& command) {
  if (const auto* create = std::get_if<CreateOrder>(&command))
    return create->on_conflict == OnConflict::kUpdate;
  return !std::holds_alternative<RestoreOrder>(command);
}

bool is_bound_by_floors(const Command& command, const Policy& policy) {
  return policy.has_floors() && !overrides_floors(command) &&
         (std::holds_alternative<CreateOrder>(command) ||
          std::holds_alternative<PatchOrder>(command) ||
          std::holds_alternative<RefundOrder>(command));
}

OrderOutline outline_of(const Order& order, const Policy& policy) {
  OrderOutline outline{slot_of(order.seller), {}, has_floor(policy, order.buyer, order.symbol)};
  for (const std::string_view party : other_parties(order)) outline.legs.insert(slot_of(party));
  for (const Leg& leg : order.legs) outline.legs.insert({slot_of(leg.from), slot_of(leg.to)});
  return outline;
}

void add_legs(const std::optional<std::vector<LegRequest>>& legs, OrderOutline& outline) {
  if (!legs) return;
  for (const LegRequest& leg : *legs) {
    outline.legs.insert(slot_of(leg.to));
    const std::optional<Slot> from = leg.from ? slot_of(*leg.from) : outline.seller;
    if (from) outline.legs.insert(*from);
  }
}

// Adds what the command itself says.
void add_command(const Command& command, const Policy& policy, OrderOutline& outline) {
  if (const auto* create = std::get_if<CreateOrder>(&command)) {
    outline.seller = slot_of(create->seller);
    outline.buyer_has_floor = has_floor(policy, create->buyer, create->symbol);
    add_legs(create->legs, outline);
  } else if (const auto* patch = std::get_if<PatchOrder>(&command)) {
    add_legs(patch->legs, outline);
  } else if (const auto* restore = std::get_if<RestoreOrder>(&command)) {
    outline = outline_of(restore->order, policy);
    outline.legs.insert(*outline.seller);  // for later commands, which cannot read the order yet
  }
}

// Commands whose orders cannot be read here keep empty outlines. They are about to be refused.
void read_outlines(Session& session, const std::vector<const Command*>& commands,
                   const Policy& policy, std::size_t max_bytes,
                   std::map<const Command*, OrderOutline>& outlines) {
  const NamedOrders named(session, commands);
  std::size_t bytes = 0;
  for (auto next = commands.begin(); next != commands.end() && bytes <= max_bytes; ++next) {
    const std::optional<RefKeyView> ref = ref_in(**next);
    const std::optional<OrderId> id = ref ? named.id_of(*ref) : id_in(**next);
    try {
      const std::optional<Order> order = id ? named.loader.find(*id) : std::nullopt;
      if (!order) continue;
      bytes += named.loader.last_size();
      outlines[*next] = outline_of(*order, policy);
    } catch (const MalformedBytes&) {
      continue;
    }
  }
}

}  // namespace

Slot buyer_slot_of(const Command& command) {
  if (const auto* create = std::get_if<CreateOrder>(&command)) return slot_of(create->buyer);
  if (const auto* restore = std::get_if<RestoreOrder>(&command))
    return slot_of(restore->order.buyer);
  return slot_of(id_in(command).value());
}

bool expects_guard(const Command& command, const Policy& policy) {
  const auto* create = std::get_if<CreateOrder>(&command);
  return requires_funds(command) || (create != nullptr && !create->overrides &&
                                     has_floor(policy, create->buyer, create->symbol));
}

bool may_meet_guard(const Command& command, const Policy& policy) {
  if (expects_guard(command, policy)) return true;
  if (!is_bound_by_floors(command, policy)) return false;
  return updates_stored_order(command) || std::get<CreateOrder>(command).legs.has_value();
}

std::vector<Footprint> read_footprints(const Shards& shards, const Batch& batch,
                                       std::span<const std::size_t> commands, const Policy& policy,
                                       std::size_t max_bytes) {
  std::map<Shard, std::vector<const Command*>> updates;
  for (const std::size_t index : commands) {
    const Command& command = batch.commands[index];
    if (updates_stored_order(command))
      updates[shards.of_slot(buyer_slot_of(command))].push_back(&command);
  }
  std::map<const Command*, OrderOutline> outlines;
  for (const auto& own : updates) {
    static_cast<void>(guarded<void>([&] {
      shards.read(own.first, ReadMode::kLatest, [&](Session& session) {
        read_outlines(session, own.second, policy, max_bytes, outlines);
      });
    }));
  }

  // An earlier command of the same buyer may have given an order its legs.
  std::map<Slot, std::set<Slot>> legs_by_buyer;
  std::vector<Footprint> footprints;
  footprints.reserve(commands.size());
  for (const std::size_t index : commands) {
    const Command& command = batch.commands[index];
    const Slot buyer = buyer_slot_of(command);
    OrderOutline outline = std::move(outlines[&command]);
    std::set<Slot>& earlier_legs = legs_by_buyer[buyer];
    if (updates_stored_order(command))
      outline.legs.insert(earlier_legs.begin(), earlier_legs.end());
    OrderOutline given{outline.seller, {}, outline.buyer_has_floor};
    add_command(command, policy, given);
    earlier_legs.insert(given.legs.begin(), given.legs.end());
    given.legs.merge(outline.legs);

    const bool meets_floor = is_bound_by_floors(command, policy) &&
                             (given.buyer_has_floor || given.legs.contains(buyer));
    if (given.seller) given.legs.insert(*given.seller);
    footprints.push_back(
        {buyer, {given.legs.begin(), given.legs.end()}, requires_funds(command) || meets_floor});
  }
  return footprints;
}

}  // namespace orderbase::sharded
