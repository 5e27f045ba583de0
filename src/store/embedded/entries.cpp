#include "store/embedded/entries.h"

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

Runs::Runs(const Record& record, const Vocabulary& vocabulary) : record_(&record) {
  const Order& order = record.order;
  ByteWriter ledger_kind(ledger_kind_);
  ledger_kind.byte(static_cast<std::uint8_t>(Role::kLedger));
  vocabulary.labels.write(ledger_kind, order.symbol);

  ByteWriter kind(kind_);
  kind.byte(0);
  vocabulary.labels.write(kind, order.type);
  kind.raw(std::string_view(ledger_kind_).substr(1));
  if (record.previous) {
    kind_before_ = kind_;
    ByteWriter kind_before(kind_before_);
    vocabulary.labels.write(kind_before, order.history.at(record.version_before - 1).status);
  }
  vocabulary.labels.write(kind, order.status());

  ByteWriter payload(payload_);
  payload.signed_varint(static_cast<std::int64_t>(record.position - sequence_of(order.id)));
  sellers_payload_bytes_ = payload_.size();
  vocabulary.sellers.write(payload, order.seller);
}

void Runs::append_for(std::string_view party, std::string& run) {
  const Order& order = record_->order;
  const Role role = role_of(party, order);
  const EntryKey key = entry_key(OrderKey{order.created_at, order.id});
  std::array<Entry, 4> entries;
  std::size_t count = 0;
  if (record_->previous) {
    kind_before_.front() = static_cast<char>(role);
    entries[count++] = {key, kind_before_, "", /*is_removal=*/true};
  }
  kind_.front() = static_cast<char>(role);
  const std::size_t payload_bytes =
      role == Role::kSeller ? sellers_payload_bytes_ : payload_.size();
  entries[count++] = {key, kind_, {payload_.data(), payload_bytes}};

  std::string paid;
  std::string received;
  const auto post = [&](std::uint32_t version, const Decimal& amount, std::string& payload) {
    payload.clear();
    ByteWriter out(payload);
    amount.encode(out);
    const Side side = amount.sign() < 0 ? Side::kDebit : Side::kCredit;
    const LedgerKey at{order.history[version - 1].at, order.id, version, side};
    entries[count++] = {entry_key(at), ledger_kind_, payload};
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
