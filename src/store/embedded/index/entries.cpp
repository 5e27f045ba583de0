#include "store/embedded/index/entries.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include <boost/container/small_vector.hpp>

#include "orders/postings.h"

namespace orderbase::embedded {
namespace {

using EntryList = boost::container::small_vector<Entry, 8>;

// Role::kBoth, no type, the symbol "*" and no status.
constexpr std::string_view kExpiryCategory{"\2\0\2*", 4};

Role role_of(std::string_view party, const Order& order) {
  if (order.buyer == order.seller) return Role::kBoth;
  return party == order.buyer ? Role::kBuyer : Role::kSeller;
}

std::string account_category(Role role, std::string_view symbol, const Dictionary& labels) {
  std::string category(1, static_cast<char>(role));
  ByteWriter out(category);
  labels.write(out, symbol);
  return category;
}

std::string amount_payload(const Decimal& amount) {
  std::string payload;
  ByteWriter out(payload);
  amount.encode(out);
  return payload;
}

// Appends the entries as a run, and clears them.
void move_to_run(EntryList& entries, std::string& run) {
  if (!entries.empty()) append_run(run, {entries.data(), entries.size()});
  entries.clear();
}

bool has_tag(const std::vector<std::string>& tags, std::string_view tag) {
  return std::ranges::find(tags, tag) != tags.end();
}

// Whether a version takes holds, instead of having none or keeping those of the one before.
bool takes_holds(const Order& order, std::uint32_t version) {
  const auto is_identical = [](const Hold& one, const Hold& other) {
    return one == other && one.amount.identical_to(other.amount);
  };
  const std::vector<Hold>& holds = order.history[version - 1].holds;
  return !holds.empty() &&
         (version == 1 ||
          !std::ranges::equal(holds, order.history[version - 2].holds, is_identical));
}

// The version that took what `version` holds, or 0 if that holds nothing.
std::uint32_t holding_since(const Order& order, std::uint32_t version) {
  if (version == 0 || order.history[version - 1].holds.empty()) return 0;
  while (!takes_holds(order, version)) --version;
  return version;
}

}  // namespace

ListPayload ListPayload::decode(const Entry& entry) {
  ByteReader in(entry.payload);
  const Position position = sequence_of(entry.key.order_id) + in.signed_varint();
  return {position, in.rest()};
}

EntryKey entry_key(const OrderKey& key) {
  return {Section::kList, key.created_at, key.id};
}

EntryKey entry_key(const LedgerKey& key) {
  return {Section::kLedger, key.at, key.order_id,
          2 * key.version + (key.side == Side::kCredit ? 1 : 0), key.line};
}

LedgerKey ledger_key(const EntryKey& key) {
  return {key.at, key.order_id, key.step / 2, key.step % 2 == 1 ? Side::kCredit : Side::kDebit,
          key.line};
}

RecordEntries::RecordEntries(const Record& record, const Dictionaries& dictionaries)
    : record_(&record),
      ledger_category_(account_category(Role::kLedger, record.order.symbol, dictionaries.labels)) {
  const Order& order = record.order;
  ByteWriter category(category_);
  category.byte(0);
  dictionaries.labels.write(category, order.type);
  category.raw(std::string_view(ledger_category_).substr(1));
  if (record.previous) {
    category_before_ = category_;
    ByteWriter category_before(category_before_);
    dictionaries.labels.write(category_before, record.status_before());
  }
  dictionaries.labels.write(category, order.status());

  ByteWriter payload(payload_);
  payload.signed_varint(static_cast<std::int64_t>(record.position - sequence_of(order.id)));
  position_bytes_ = payload_.size();
  dictionaries.sellers.write(payload, order.seller);

  add_hold_entries(dictionaries.labels);
  add_leg_entries(dictionaries.labels);
  for (const AccountEntry& entry : account_entries_) by_party_.push_back(&entry);
  std::ranges::sort(by_party_, [](const AccountEntry* one, const AccountEntry* other) {
    return std::tie(one->party, one) < std::tie(other->party, other);
  });
}

std::string RecordEntries::category_of(Role role, std::string_view symbol,
                                       const Dictionary& labels) const {
  if (symbol != record_->order.symbol) return account_category(role, symbol, labels);
  std::string category = ledger_category_;
  category.front() = static_cast<char>(role);
  return category;
}

void RecordEntries::add_leg_entries(const Dictionary& labels) {
  const Order& order = record_->order;
  for (std::uint32_t version = record_->fixed_before() + 1; version <= order.version(); ++version) {
    if (order.history[version - 1].legs.empty()) continue;
    for_each_entry(order, version, [&](const PostedEntry& posted) {
      if (posted.line == 0) return;
      const LedgerKey key{order.history[version - 1].at, order.id, version, posted.side(),
                          posted.line};
      account_entries_.push_back({posted.party, entry_key(key),
                                  category_of(Role::kLedger, posted.symbol, labels),
                                  amount_payload(posted.amount)});
    });
  }
}

// A released hold keeps its entry, with a zero of the same decimals. So the account goes on
// existing, and `held` keeps its decimals.
void RecordEntries::add_hold_entries(const Dictionary& labels) {
  const Order& order = record_->order;
  const auto add = [&](std::uint32_t version, bool is_held, bool is_removal) {
    std::uint32_t line = 0;
    for (const Hold& hold : order.history[version - 1].holds) {
      account_entries_.push_back(
          {hold.party,
           {Section::kHolds, order.created_at, order.id, version, line++},
           category_of(Role::kHold, hold.symbol, labels),
           amount_payload(is_held ? hold.amount : Decimal(0, hold.amount.scale())),
           is_removal});
    }
  };
  const auto replace = [&](std::uint32_t version, bool is_held) {
    add(version, !is_held, /*is_removal=*/true);
    add(version, is_held, /*is_removal=*/false);
  };
  const std::uint32_t fixed = record_->fixed_before();
  const std::uint32_t old_since = record_->holds_before().empty() ? 0 : holding_since(order, fixed);
  const std::uint32_t new_since = holding_since(order, order.version());
  if (old_since != new_since) {
    if (old_since != 0) replace(old_since, /*is_held=*/false);
    // A restore has replaced the expiry that released them.
    if (new_since != 0 && new_since <= fixed) replace(new_since, /*is_held=*/true);
  }
  for (std::uint32_t version = fixed + 1; version <= order.version(); ++version) {
    if (takes_holds(order, version)) add(version, version == new_since, /*is_removal=*/false);
  }
}

bool RecordEntries::is_listed_for(std::string_view party) const {
  return party == record_->order.buyer || party == record_->order.seller;
}

RecordEntries::Few<std::string_view> RecordEntries::unlisted_parties() const {
  Few<std::string_view> parties;
  for (const AccountEntry* entry : by_party_) {
    if (!is_listed_for(entry->party) && (parties.empty() || parties.back() != entry->party))
      parties.push_back(entry->party);
  }
  return parties;
}

std::vector<std::string_view> RecordEntries::old_and_new_tags() const {
  const std::vector<std::string>& now = record_->order.tags;
  std::vector<std::string_view> tags(now.begin(), now.end());
  if (!record_->before.tags) return tags;
  for (const std::string& tag : *record_->before.tags) {
    if (!has_tag(now, tag)) tags.emplace_back(tag);
  }
  return tags;
}

void RecordEntries::append_for(std::string_view party, std::string& run) {
  const Order& order = record_->order;
  EntryList entries;
  for (const AccountEntry* entry :
       std::ranges::equal_range(by_party_, party, {}, &AccountEntry::party)) {
    entries.push_back({entry->key, entry->category, entry->amount, entry->is_removal});
  }
  if (!is_listed_for(party)) return move_to_run(entries, run);

  const Role role = role_of(party, order);
  const EntryKey key = entry_key(OrderKey{order.created_at, order.id});
  if (record_->previous) {
    category_before_.front() = static_cast<char>(role);
    entries.push_back({key, category_before_, "", /*is_removal=*/true});
  }
  category_.front() = static_cast<char>(role);
  const std::size_t payload_bytes = role == Role::kSeller ? position_bytes_ : payload_.size();
  entries.push_back({key, category_, {payload_.data(), payload_bytes}});

  std::string paid;
  std::string received;
  const auto post = [&](std::uint32_t version, const Decimal& amount, std::string& payload) {
    payload.clear();
    ByteWriter out(payload);
    amount.encode(out);
    const Side side = amount.sign() < 0 ? Side::kDebit : Side::kCredit;
    const LedgerKey at{order.history[version - 1].at, order.id, version, side};
    entries.push_back({entry_key(at), ledger_category_, payload});
  };
  for (std::uint32_t version = record_->fixed_before() + 1; version <= order.version(); ++version) {
    const Decimal posted = order.posted_by(version);
    if (posted.is_zero()) continue;
    if (role != Role::kSeller) post(version, -posted, paid);
    if (role != Role::kBuyer) post(version, posted, received);
    move_to_run(entries, run);
  }
  move_to_run(entries, run);
}

void RecordEntries::append_for_tag(std::string_view tag, std::string& run) {
  const Order& order = record_->order;
  const EntryKey key = entry_key(OrderKey{order.created_at, order.id});
  EntryList entries;
  if (record_->previous && has_tag(record_->tags_before(), tag)) {
    category_before_.front() = static_cast<char>(Role::kBoth);
    entries.push_back({key, category_before_, "", /*is_removal=*/true});
  }
  if (has_tag(order.tags, tag)) {
    category_.front() = static_cast<char>(Role::kBoth);
    entries.push_back({key, category_, {payload_.data(), position_bytes_}});
  }
  move_to_run(entries, run);
}

void RecordEntries::append_expiry(std::string& run) const {
  const Order& order = record_->order;
  EntryList entries;
  if (const std::optional<Timestamp> due = record_->before.due_at)
    entries.push_back({{Section::kList, *due, order.id}, kExpiryCategory, "", /*is_removal=*/true});
  if (const std::optional<Timestamp> due = order.due_at())
    entries.push_back({{Section::kList, *due, order.id}, kExpiryCategory});
  move_to_run(entries, run);
}

}  // namespace orderbase::embedded
