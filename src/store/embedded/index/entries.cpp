#include "store/embedded/index/entries.h"

#include <array>
#include <utility>

namespace orderbase::embedded {
namespace {

Role role_of(std::string_view party, const Order& order) {
  if (order.buyer == order.seller) return Role::kBoth;
  return party == order.buyer ? Role::kBuyer : Role::kSeller;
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
          2 * key.version + (key.side == Side::kCredit ? 1 : 0)};
}

LedgerKey ledger_key(const EntryKey& key) {
  return {key.at, key.order_id, key.step / 2, key.step % 2 == 1 ? Side::kCredit : Side::kDebit};
}

RecordEntries::RecordEntries(const Record& record, const Dictionaries& dictionaries)
    : record_(&record) {
  const Order& order = record.order;
  ByteWriter ledger_category(ledger_category_);
  ledger_category.byte(static_cast<std::uint8_t>(Role::kLedger));
  dictionaries.labels.write(ledger_category, order.symbol);

  ByteWriter category(category_);
  category.byte(0);
  dictionaries.labels.write(category, order.type);
  category.raw(std::string_view(ledger_category_).substr(1));
  if (record.previous) {
    category_before_ = category_;
    ByteWriter category_before(category_before_);
    dictionaries.labels.write(category_before, order.history.at(record.version_before - 1).status);
  }
  dictionaries.labels.write(category, order.status());

  ByteWriter payload(payload_);
  payload.signed_varint(static_cast<std::int64_t>(record.position - sequence_of(order.id)));
  sellers_payload_bytes_ = payload_.size();
  dictionaries.sellers.write(payload, order.seller);
}

void RecordEntries::append_for(std::string_view party, std::string& run) {
  const Order& order = record_->order;
  const Role role = role_of(party, order);
  const EntryKey key = entry_key(OrderKey{order.created_at, order.id});
  std::array<Entry, 4> entries;
  std::size_t count = 0;
  if (record_->previous) {
    category_before_.front() = static_cast<char>(role);
    entries[count++] = {key, category_before_, "", /*is_removal=*/true};
  }
  category_.front() = static_cast<char>(role);
  const std::size_t payload_bytes =
      role == Role::kSeller ? sellers_payload_bytes_ : payload_.size();
  entries[count++] = {key, category_, {payload_.data(), payload_bytes}};

  std::string paid;
  std::string received;
  const auto post = [&](std::uint32_t version, const Decimal& amount, std::string& payload) {
    payload.clear();
    ByteWriter out(payload);
    amount.encode(out);
    const Side side = amount.sign() < 0 ? Side::kDebit : Side::kCredit;
    const LedgerKey at{order.history[version - 1].at, order.id, version, side};
    entries[count++] = {entry_key(at), ledger_category_, payload};
  };
  for (std::uint32_t version = record_->version_before + 1; version <= order.version(); ++version) {
    const Decimal posted = order.posted_by(version);
    if (posted.is_zero()) continue;
    if (role != Role::kSeller) post(version, -posted, paid);
    if (role != Role::kBuyer) post(version, posted, received);
    append_run(run, {entries.data(), std::exchange(count, 0)});
  }
  append_run(run, {entries.data(), count});
}

}  // namespace orderbase::embedded
