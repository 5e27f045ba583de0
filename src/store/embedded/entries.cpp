#include "store/embedded/entries.h"

#include <algorithm>

#include <boost/container/small_vector.hpp>

namespace orderbase::embedded {
namespace {

// Collects entries together with the bytes that they view.
class RunBuilder {
 public:
  void add(EntryKey key, std::string kind, std::string payload, bool is_removal = false) {
    parts_.push_back({key, std::move(kind), std::move(payload), is_removal});
  }

  std::string encode() const {
    boost::container::small_vector<Entry, 4> entries;
    for (const Part& part : parts_)
      entries.push_back({part.key, part.kind, part.payload, part.is_removal});
    constexpr std::size_t kUsualRunBytes = 63;
    std::string run;
    run.reserve(kUsualRunBytes);
    append_run(run, {entries.data(), entries.size()});
    return run;
  }

 private:
  struct Part {
    EntryKey key;
    std::string kind;
    std::string payload;
    bool is_removal;
  };

  boost::container::small_vector<Part, 4> parts_;
};

Role role_of(std::string_view party, const Order& order) {
  if (order.buyer == order.seller) return Role::kBoth;
  return party == order.buyer ? Role::kBuyer : Role::kSeller;
}

std::string list_kind(Role role, const Order& order, std::string_view status,
                      const Phrasebook& labels) {
  std::string kind;
  ByteWriter out(kind);
  out.byte(static_cast<std::uint8_t>(role));
  labels.write(out, order.type);
  labels.write(out, order.symbol);
  labels.write(out, status);
  return kind;
}

std::string list_payload(Role role, const Record& record, const Phrasebook& sellers) {
  std::string payload;
  ByteWriter out(payload);
  out.signed_varint(static_cast<std::int64_t>(record.position - sequence_of(record.order.id)));
  if (role != Role::kSeller) sellers.write(out, record.order.seller);
  return payload;
}

void add_list_entries(RunBuilder& run, Role role, const Record& record,
                      const Vocabulary& vocabulary) {
  const Order& order = record.order;
  const EntryKey key = entry_key(OrderKey{order.created_at, order.id});
  if (record.previous) {
    const std::string& status_before =
        order.history.at(order.version() - (record.repeats_version ? 1 : 2)).status;
    run.add(key, list_kind(role, order, status_before, vocabulary.labels), "", /*is_removal=*/true);
  }
  run.add(key, list_kind(role, order, order.status(), vocabulary.labels),
          list_payload(role, record, vocabulary.sellers));
}

void add_ledger_entry(RunBuilder& run, const Order& order, const Decimal& amount,
                      const Phrasebook& labels) {
  std::string kind(1, static_cast<char>(Role::kLedger));
  ByteWriter kind_out(kind);
  labels.write(kind_out, order.symbol);
  std::string payload;
  ByteWriter payload_out(payload);
  amount.encode(payload_out);
  const Side side = amount.sign() < 0 ? Side::kDebit : Side::kCredit;
  run.add(entry_key(LedgerKey{order.updated_at(), order.id, order.version(), side}),
          std::move(kind), std::move(payload));
}

}  // namespace

Kind Kind::decode(std::string_view bytes) {
  ByteReader in(bytes);
  Kind kind{.role = static_cast<Role>(in.byte())};
  if (kind.role != Role::kLedger) kind.type = Phrasebook::skip(in);
  kind.symbol = Phrasebook::skip(in);
  kind.status = in.rest();
  return kind;
}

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

std::string run_for(const Record& record, std::string_view party, const Vocabulary& vocabulary) {
  const Order& order = record.order;
  const Role role = role_of(party, order);
  RunBuilder run;
  add_list_entries(run, role, record, vocabulary);
  if (const Decimal posted = record.posted(); !posted.is_zero()) {
    if (role != Role::kSeller) add_ledger_entry(run, order, -posted, vocabulary.labels);
    if (role != Role::kBuyer) add_ledger_entry(run, order, posted, vocabulary.labels);
  }
  return run.encode();
}

TokenSet::TokenSet(const std::vector<std::string>& texts, const Phrasebook& book) {
  for (const std::string& text : texts) sorted_.push_back(book.token(text));
  std::ranges::sort(sorted_);
}

bool TokenSet::matches(std::string_view token) const {
  return sorted_.empty() || std::binary_search(sorted_.begin(), sorted_.end(), token);
}

std::string text_of(std::string_view token, const Phrasebook& book) {
  ByteReader in(token);
  return std::string(book.read(in));
}

}  // namespace orderbase::embedded
