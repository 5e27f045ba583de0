#include "store/embedded/record.h"

#include <boost/container/small_vector.hpp>
#include <boost/container/static_vector.hpp>

#include "orders/field_count.h"

namespace orderbase::embedded {
namespace {

// A record starts with a byte that says which optional parts it has; so does each item.
enum RecordPart : std::uint8_t {
  kPrevious = 1,
  kFingerprint = 2,
  kRef = 4,
  kDetail = 8,
  kRefunds = 16,
  kConfirmed = 32,
  kRepeatsVersion = 64,
  kRestored = 128,
};
enum LastPart : std::uint8_t { kStaysErased = 1, kOriginalTerms = 2, kTookDefaultStatus = 4 };
enum ItemPart : std::uint8_t { kSku = 1, kName = 2, kQuantity = 4, kPrice = 8, kItemDetail = 16 };

// Most versions settle nothing or the whole amount.
enum class Settled : std::uint8_t { kNothing, kAmount, kOther };

// Enough for a usual order. Texts are fetched for so many at once, so that the waits overlap.
constexpr std::size_t kItemsAtOnce = 8;

template <typename ItemList, typename WriteText>
void write_items(ByteWriter& out, const ItemList& items, WriteText write_text) {
  out.varint(items.size());
  for (const Item& item : items) {
    out.byte((item.sku ? kSku : 0) | (item.name ? kName : 0) | (item.quantity ? kQuantity : 0) |
             (item.price ? kPrice : 0) | (item.detail.empty() ? 0 : kItemDetail));
    if (item.sku) write_text(*item.sku);
    if (item.name) write_text(*item.name);
    if (item.quantity) item.quantity->encode(out);
    if (item.price) item.price->encode(out);
    if (!item.detail.empty()) out.sized(item.detail);
  }
}

Items read_items(ByteReader& in, const Phrasebook& products) {
  constexpr std::size_t kUsualItemBytes = 64;
  const std::size_t count = in.count();
  Items items;
  items.reserve_bytes(count * kUsualItemBytes);
  while (items.size() < count) {
    const std::uint8_t parts = in.byte();
    Item item;
    if (parts & kSku) item.sku = products.read(in);
    if (parts & kName) item.name = products.read(in);
    if (parts & kQuantity) item.quantity = Decimal::decode(in);
    if (parts & kPrice) item.price = Decimal::decode(in);
    if (parts & kItemDetail) item.detail = in.sized();
    items.push_back(item);
  }
  return items;
}

Settled classify(const Decimal& settled, const Decimal& amount) {
  if (settled.identical_to(Decimal())) return Settled::kNothing;
  return settled.identical_to(amount) ? Settled::kAmount : Settled::kOther;
}

void write_history(ByteWriter& out, const Order& order, Phrasebook& labels) {
  out.varint(order.history.size());
  Timestamp before = order.created_at;
  for (const Version& version : order.history) {
    const Settled settled = classify(version.settled, order.amount);
    out.varint((version.at - before) << 2 | static_cast<std::uint8_t>(settled));
    labels.learn(out, version.status);
    if (settled == Settled::kOther) version.settled.encode(out);
    before = version.at;
  }
}

std::vector<Version> read_history(ByteReader& in, const Order& order, const Phrasebook& labels) {
  std::vector<Version> history(in.count());
  if (history.empty()) throw MalformedBytes("a stored order has no version");
  auto at = static_cast<std::uint64_t>(order.created_at);
  for (Version& version : history) {
    const std::uint64_t head = in.varint();
    at += head >> 2;
    version.at = static_cast<Timestamp>(at);
    version.status = labels.read(in);
    const auto settled = static_cast<Settled>(head & 3);
    if (settled == Settled::kAmount) version.settled = order.amount;
    if (settled == Settled::kOther) version.settled = Decimal::decode(in);
  }
  return history;
}

void write_refunds(ByteWriter& out, const std::vector<Refund>& refunds) {
  out.varint(refunds.size());
  for (const Refund& refund : refunds) {
    out.sized(refund.ref.value_or(""));
    refund.amount.encode(out);
    out.varint(refund.at);
  }
}

std::vector<Refund> read_refunds(ByteReader& in) {
  std::vector<Refund> refunds(in.count());
  for (Refund& refund : refunds) {
    if (const std::string_view ref = in.sized(); !ref.empty()) refund.ref = ref;
    refund.amount = Decimal::decode(in);
    refund.at = static_cast<Timestamp>(in.varint());
  }
  return refunds;
}

// What few orders have comes last, and takes no room in the others.
void write_rare_fields(ByteWriter& out, const Order& order) {
  const std::uint8_t parts = (order.stays_erased ? kStaysErased : 0) |
                             (order.original_terms ? kOriginalTerms : 0) |
                             (order.took_default_status ? kTookDefaultStatus : 0);
  if (order.erased_version > 0 || parts != 0) out.varint(order.erased_version);
  if (parts != 0) out.byte(parts);
  if (order.original_terms) out.fixed(*order.original_terms);
}

void read_rare_fields(ByteReader& in, Order& order) {
  if (!in.at_end()) order.erased_version = in.varint();
  const std::uint8_t parts = in.at_end() ? 0 : in.byte();
  order.stays_erased = (parts & kStaysErased) != 0;
  order.took_default_status = (parts & kTookDefaultStatus) != 0;
  if (parts & kOriginalTerms) order.original_terms = in.fixed();
}

}  // namespace

std::string encode_known_items(const Items& items, const Vocabulary& vocabulary) {
  constexpr std::size_t kUsualItemBytes = 15;
  boost::container::small_vector<Item, kItemsAtOnce> unpacked;
  boost::container::static_vector<std::string_view, kItemsAtOnce> first_texts;
  for (const Item& item : items) {
    unpacked.push_back(item);
    if (unpacked.size() <= kItemsAtOnce)
      first_texts.push_back(item.sku.value_or(item.name.value_or("")));
  }
  vocabulary.products.prefetch({first_texts.data(), first_texts.size()});

  std::string bytes;
  bytes.reserve(items.size() * kUsualItemBytes);
  ByteWriter out(bytes);
  bool all_known = true;
  Phrasebook::Place expected = 0;
  write_items(out, unpacked, [&](std::string_view text) {
    all_known = all_known && vocabulary.products.write_known(out, text, expected);
  });
  return all_known ? std::move(bytes) : std::string();
}

static_assert(kFieldsOf<Order> == 19, "append a new field to the record, and raise the format");

void encode_record(std::string& bytes, const Record& record, std::string_view known_items,
                   Vocabulary& vocabulary) {
  const Order& order = record.order;
  const bool has_refunds = !order.refunds.empty() || !order.refunded.identical_to(Decimal());
  ByteWriter out(bytes);
  out.byte((record.previous ? kPrevious : 0) | (order.fingerprint ? kFingerprint : 0) |
           (order.ref ? kRef : 0) | (order.detail.empty() ? 0 : kDetail) |
           (has_refunds ? kRefunds : 0) | (order.confirmed_at ? kConfirmed : 0) |
           (record.version_before == order.version() ? kRepeatsVersion : 0) |
           (record.is_restored ? kRestored : 0));
  if (record.previous || record.is_restored) out.varint(order.id);
  if (record.previous) out.varint(*record.previous);
  if (record.is_restored) out.varint(record.version_before);
  if (order.fingerprint) out.fixed(*order.fingerprint);
  if (order.confirmed_at) out.varint(*order.confirmed_at);
  if (order.ref) out.sized(*order.ref);
  out.sized(order.buyer);
  vocabulary.sellers.learn(out, order.seller);
  vocabulary.labels.learn(out, order.type);
  vocabulary.labels.learn(out, order.symbol);
  order.amount.encode(out);
  out.varint(order.created_at);
  write_history(out, order, vocabulary.labels);
  out.raw(known_items);
  if (known_items.empty()) {
    write_items(out, order.items,
                [&](std::string_view text) { vocabulary.products.learn(out, text); });
  }
  if (!order.detail.empty()) out.sized(order.detail);
  if (has_refunds) {
    order.refunded.encode(out);
    write_refunds(out, order.refunds);
  }
  write_rare_fields(out, order);
}

Record decode_record(std::string_view bytes, Position position, const Vocabulary& vocabulary) {
  Record record{.position = position};
  Order& order = record.order;
  ByteReader in(bytes);
  const std::uint8_t parts = in.byte();
  record.is_restored = (parts & kRestored) != 0;
  const bool names_its_id = (parts & (kPrevious | kRestored)) != 0;
  if (names_its_id) order.id = in.varint();
  if (parts & kPrevious) record.previous = in.varint();
  if (record.is_restored) record.version_before = in.varint();
  if (parts & kFingerprint) order.fingerprint = in.fixed();
  if (parts & kConfirmed) order.confirmed_at = static_cast<Timestamp>(in.varint());
  if (parts & kRef) order.ref = in.sized();
  order.buyer = in.sized();
  if (!names_its_id) order.id = make_order_id(position, order.buyer);
  order.seller = vocabulary.sellers.read(in);
  order.type = vocabulary.labels.read(in);
  order.symbol = vocabulary.labels.read(in);
  order.amount = Decimal::decode(in);
  order.created_at = static_cast<Timestamp>(in.varint());
  order.history = read_history(in, order, vocabulary.labels);
  if (!record.is_restored)
    record.version_before = order.version() - ((parts & kRepeatsVersion) != 0 ? 0 : 1);
  if (record.version_before > order.version() || (record.previous && record.version_before == 0))
    throw MalformedBytes("a stored order follows a version that it does not have");
  order.items = read_items(in, vocabulary.products);
  if (parts & kDetail) order.detail = in.sized();
  if (parts & kRefunds) {
    order.refunded = Decimal::decode(in);
    order.refunds = read_refunds(in);
  }
  read_rare_fields(in, order);
  return record;
}

}  // namespace orderbase::embedded
