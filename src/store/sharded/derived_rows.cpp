#include "store/sharded/derived_rows.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "orders/postings.h"
#include "store/sharded/tables/order_loader.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

// A braced list would copy each cell.
template <typename... Cells>
Row make_row(Cells&&... cells) {
  Row row;
  row.reserve(sizeof...(cells));
  (row.emplace_back(std::forward<Cells>(cells)), ...);
  return row;
}

std::uint64_t time_cell(Timestamp time) {
  return static_cast<std::uint64_t>(time);
}

std::string expired_status_of(const Order& order) {
  return order.history.back().expired ? order.status() : std::string();
}

Row order_row(const Order& order) {
  return make_row(order.id, order.version(), order.buyer, order.seller, document_of(order));
}

// The copy leaves out `confirmed_at`. Changing it makes no new version, so the relay would never
// update it.
Row copy_row(const Order& order) {
  if (!order.confirmed_at) {
    return make_row(order.id, order.version(), order.buyer, order.seller, document_of(order),
                    expired_status_of(order));
  }
  Order copy = order;
  copy.confirmed_at.reset();
  return copy_row(copy);
}

Row ref_row(const Order& order) {
  return make_row(*order.ref, order.buyer, order.seller, order.id, time_cell(order.created_at));
}

Row list_row(RowOwner owner, const Order& order, const std::string& status) {
  const bool is_buyers = owner == RowOwner::kBuyer;
  const std::string_view role =
      order.buyer == order.seller ? kBothRoles : (is_buyers ? kBuyerRole : kSellerRole);
  return make_row(is_buyers ? order.buyer : order.seller, time_cell(order.created_at), order.id,
                  std::string(role), order.type, order.symbol, status,
                  is_buyers ? order.seller : order.buyer);
}

// By party and symbol.
using HeldAmounts = std::map<std::pair<std::string_view, std::string_view>, Decimal>;

// Returns what the order holds after its first `versions`, or after an expiry that follows them.
// Each account that they ever held from is there, with the decimals of its most precise hold.
HeldAmounts held_after(const Order& order, std::uint64_t versions, bool has_expired) {
  HeldAmounts held;
  for (std::uint64_t version = 1; version <= versions; ++version) {
    for (const Hold& hold : order.history[version - 1].holds) {
      Decimal& amount = held[{hold.party, hold.symbol}];
      amount += hold.amount;
      if (version < versions || has_expired) amount -= hold.amount;
    }
  }
  return held;
}

class RowDeriver {
 public:
  RowDeriver(const RowPlace& place, const Order& order, const StoredState& stored)
      : place_(place), order_(&order), stored_(&stored) {
    rows_.reserve(4);
  }

  std::vector<DerivedRow> run() && {
    const RowOwner owner = place_.owner;
    if (owner == RowOwner::kRef || owner == RowOwner::kBuyer) add_ref();
    if (owner == RowOwner::kRef) return std::move(rows_);
    if (owner == RowOwner::kOthers) {
      add_stub_and_tags();
    } else {
      add_order();
      add_list_entry();
    }
    add_ledger_entries();
    add_holds();
    return std::move(rows_);
  }

 private:
  bool is_here(std::string_view name) const { return place_.shards->of_name(name) == place_.shard; }

  bool owns(std::string_view party) const {
    if (place_.owner == RowOwner::kBuyer) return party == order_->buyer;
    if (place_.owner == RowOwner::kSeller) return party == order_->seller;
    return party != order_->buyer && party != order_->seller && is_here(party);
  }

  void add_ref() {
    if (!order_->ref || stored_->version > 0) return;
    rows_.push_back({place_.owner == RowOwner::kRef ? &kRefLookup : &kRefs, ref_row(*order_)});
  }

  void add_order() {
    if (place_.owner == RowOwner::kSeller) return rows_.push_back({&kCopies, copy_row(*order_)});
    rows_.push_back({&kOrders, order_row(*order_)});
    if (const std::optional<Timestamp> due_at = order_->due_at();
        due_at && due_at != stored_->due_at)
      rows_.push_back({&kDue, make_row(time_cell(*due_at), order_->id)});
  }

  void add_stub_and_tags() {
    const Order& order = *order_;
    std::string tags;
    for (const std::string& tag : order.tags) {
      if (!is_here(tag)) continue;
      tags.append(tag).append(1, '\n');
      rows_.push_back({&kTags, make_row(tag, time_cell(order.created_at), order.id, order.buyer,
                                        order.seller, order.type, order.symbol, order.status())});
    }
    rows_.push_back({&kStubs, make_row(order.id, order.version(), expired_status_of(order),
                                       order.ref.value_or(""), order.type, std::move(tags))});
  }

  void add_list_entry() {
    std::optional<Row> before;
    if (stored_->version > 0) {
      const std::string& status = stored_->expired_as.empty()
                                      ? order_->history[stored_->version - 1].status
                                      : stored_->expired_as;
      if (status == order_->status()) return;
      before = list_row(place_.owner, *order_, status);
    }
    rows_.push_back(
        {&kLists, list_row(place_.owner, *order_, order_->status()), std::move(before)});
  }

  void add_ledger_entries() {
    const auto first = static_cast<std::uint32_t>(stored_->fixed_versions() + 1);
    for (std::uint32_t version = first; version <= order_->version(); ++version) {
      for_each_entry(*order_, version, [&](const PostedEntry& entry) {
        if (!owns(entry.party)) return;
        rows_.push_back(
            {&kLedger,
             make_row(std::string(entry.party), time_cell(order_->history[version - 1].at),
                      order_->id, version, entry.side() == Side::kCredit ? 1U : 0U, entry.line,
                      std::string(entry.leg), std::string(entry.counterparty),
                      std::string(entry.symbol), entry.amount.to_string())});
      });
    }
  }

  void add_holds() {
    const HeldAmounts before =
        held_after(*order_, stored_->fixed_versions(), !stored_->expired_as.empty());
    for (const auto& [account, amount] : held_after(*order_, order_->version(), false)) {
      if (!owns(account.first)) continue;
      const auto earlier = before.find(account);
      if (earlier == before.end()) {
        rows_.push_back({&kHolds, hold_row(account, amount)});
      } else if (!earlier->second.identical_to(amount)) {
        rows_.push_back({&kHolds, hold_row(account, amount), hold_row(account, earlier->second)});
      }
    }
  }

  Row hold_row(const HeldAmounts::key_type& account, const Decimal& amount) const {
    return make_row(std::string(account.first), time_cell(order_->created_at), order_->id,
                    std::string(account.second), amount.to_string());
  }

  RowPlace place_;
  const Order* order_;
  const StoredState* stored_;
  std::vector<DerivedRow> rows_;
};

}  // namespace

StoredState StoredState::of(const Order& order) {
  return {order.version(), expired_status_of(order), order.due_at()};
}

StoredState StoredState::of_copy(const Row& row) {
  const std::uint64_t version = number_in(row[OrderCell::kVersion]);
  return {version, version > 0 ? text_in(row[OrderCell::kExpiredAs]) : ""};
}

StoredState StoredState::of_stub(const Row& row) {
  const std::uint64_t version = number_in(row[StubCell::kVersion]);
  StoredState state{version, version > 0 ? text_in(row[StubCell::kExpiredAs]) : ""};
  for (std::string_view tags = text_in(row[StubCell::kTags]); !tags.empty();)
    state.tags.emplace_back(take_line(tags));
  return state;
}

bool StoredState::is_superseded_by(const Order& order) const {
  if (version != order.version()) return version < order.version();
  // Between equal versions the order decides. It looks only at the outline of the history.
  Order outline;
  outline.history.resize(version);
  outline.history.back().expired = !expired_as.empty();
  return order.supersedes(outline);
}

std::optional<Slot> slot_for(RowOwner owner, const Order& order) {
  if (owner == RowOwner::kBuyer) return slot_of(order.id);
  if (owner == RowOwner::kSeller && order.seller != order.buyer) return slot_of(order.seller);
  if (owner == RowOwner::kRef && order.ref) return slot_of(*order.ref);
  return std::nullopt;
}

std::vector<Shard> shards_for(const Shards& shards, RowOwner owner, const Order& order) {
  std::set<Shard> found;
  if (const std::optional<Slot> slot = slot_for(owner, order)) found.insert(shards.of_slot(*slot));
  if (owner == RowOwner::kOthers) {
    for (const std::string_view party : other_parties(order)) found.insert(shards.of_name(party));
    for (const std::string& tag : order.tags) found.insert(shards.of_name(tag));
  }
  return {found.begin(), found.end()};
}

std::vector<DerivedRow> derive_rows(const RowPlace& place, const Order& order,
                                    const StoredState& stored) {
  return RowDeriver(place, order, stored).run();
}

void erase_outdated_rows(const Order& order, const StoredState& stored, Transaction& transaction) {
  if (stored.due_at && stored.due_at != order.due_at())
    transaction.erase(kDue, {time_cell(*stored.due_at), order.id});
  for (const std::string& tag : stored.tags) {
    if (std::ranges::count(order.tags, tag) == 0)
      transaction.erase(kTags, {tag, time_cell(order.created_at), order.id});
  }
}

void write_derived_rows(const RowPlace& place, const Order& order, const StoredState& stored,
                        Transaction& transaction, SummaryWriter& summaries) {
  const bool is_new = stored.version == 0;
  // A copy or a stub may have been deleted, not just never delivered. Its entries would then be in
  // the summaries already, so rebuild those instead of adding to them.
  const bool may_be_counted = place.owner != RowOwner::kBuyer && is_new && order.version() > 1;
  erase_outdated_rows(order, stored, transaction);
  for (auto& [table, row, before] : derive_rows(place, order, stored)) {
    const PartyIndex* index = party_index_of(*table);
    if (before) {
      summaries.replace(*index, *before, std::move(row));
    } else if (index != nullptr && may_be_counted) {
      summaries.overwrite(*index, std::move(row));
    } else if (index != nullptr) {
      summaries.add(*index, std::move(row));
    } else if (place.owner == RowOwner::kBuyer && is_new) {
      transaction.insert(*table, std::move(row));  // fails rather than overwrite another order
    } else {
      transaction.put(*table, std::move(row));
    }
  }
}

}  // namespace orderbase::sharded
