#include "store/embedded/log/record.h"

#include <algorithm>

#include <boost/container/small_vector.hpp>
#include <boost/container/static_vector.hpp>

#include "orders/order_codec.h"

namespace orderbase::embedded {
namespace {

// The record's own bits in the byte of flags that it shares with the order.
enum RecordFlag : std::uint8_t { kPrevious = 1, kRepeatsVersion = 64, kRestored = 128 };
// Few records have a header. Its first byte cannot be a record's flags, because only a record with
// a previous one can repeat a version.
constexpr char kHeaderMark = kRepeatsVersion;
// Which fields follow in the header. A reader refuses the other bits, which are kept for later.
enum HeaderField : std::uint8_t {
  kVersionBefore = 1,
  kExpiredStatus = 2,
  kTagsBefore = 4,
  kDueBefore = 8,
};
// Each item starts with a byte that says which fields it has.
enum ItemPart : std::uint8_t { kSku = 1, kName = 2, kQuantity = 4, kPrice = 8, kItemDetail = 16 };

// Dictionary entries are prefetched for this many items, which covers a typical order.
constexpr std::size_t kItemsAtOnce = 8;

template <typename ItemList, typename WriteText>
void encode_items(ByteWriter& out, const ItemList& items, WriteText write_text) {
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

Items decode_items(ByteReader& in, const Dictionary& products) {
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

struct DictionaryWriter {
  void write_seller(ByteWriter& out, std::string_view text) const {
    dictionaries.sellers.intern(out, text);
  }
  void write_label(ByteWriter& out, std::string_view text) const {
    dictionaries.labels.intern(out, text);
  }
  void write_items(ByteWriter& out, const Items& items) const {
    if (!known_items.empty()) return out.raw(known_items);
    encode_items(out, items,
                 [&](std::string_view text) { dictionaries.products.intern(out, text); });
  }

  Dictionaries& dictionaries;
  std::string_view known_items;
};

struct DictionaryReader {
  std::string_view read_seller(ByteReader& in) const { return dictionaries.sellers.read(in); }
  std::string_view read_label(ByteReader& in) const { return dictionaries.labels.read(in); }
  Items read_items(ByteReader& in) const { return decode_items(in, dictionaries.products); }

  const Dictionaries& dictionaries;
};

std::uint8_t header_fields_of(const Record& record) {
  const Order& order = record.order;
  const bool adds_several = !record.is_restored && record.version_before + 1 < order.version();
  if (!record.previous) return adds_several ? kVersionBefore : 0;
  return (adds_several ? kVersionBefore : 0) | (record.before.expired_status ? kExpiredStatus : 0) |
         (record.before.tags && *record.before.tags != order.tags ? kTagsBefore : 0) |
         (record.before.due_at != order.due_at() ? kDueBefore : 0);
}

void encode_header(ByteWriter& out, const Record& record, Dictionary& labels) {
  const std::uint8_t fields = header_fields_of(record);
  if (fields == 0) return;
  const PreviousState& before = record.before;
  out.byte(kHeaderMark);
  out.varint(fields);
  if (fields & kVersionBefore) out.varint(record.version_before);
  if (fields & kExpiredStatus) labels.intern(out, *before.expired_status);
  if (fields & kTagsBefore) {
    out.varint(before.tags->size());
    for (const std::string& tag : *before.tags) out.sized(tag);
  }
  if (fields & kDueBefore)
    out.varint(before.due_at ? static_cast<std::uint64_t>(*before.due_at) + 1 : 0);
}

// Returns the fields that the header has.
std::uint64_t decode_header(ByteReader& in, const Dictionary& labels, Record& record) {
  if (!in.rest().starts_with(kHeaderMark)) return 0;
  in.byte();
  const std::uint64_t fields = in.varint();
  if (fields >= std::uint64_t{2} * kDueBefore)
    throw MalformedBytes("a stored order has an unknown field");
  PreviousState& before = record.before;
  if (fields & kVersionBefore) record.version_before = in.varint();
  if (fields & kExpiredStatus) before.expired_status = labels.read(in);
  if (fields & kTagsBefore) {
    for (std::string& tag : before.tags.emplace(in.count())) tag = in.sized();
  }
  if (const std::uint64_t due = (fields & kDueBefore) ? in.varint() : 0; due != 0)
    before.due_at = static_cast<Timestamp>(due - 1);
  return fields;
}

// The index compares symbols by their tokens, so each must have its final one before it is posted.
void intern_posted_symbols(const Record& record, Dictionary& labels) {
  for (const Version& version : std::span(record.order.history).subspan(record.fixed_before())) {
    for (const LegPosting& leg : version.legs) labels.intern(leg.symbol);
    for (const Hold& hold : version.holds) labels.intern(hold.symbol);
  }
}

}  // namespace

PreviousState PreviousState::of(const Order& order) {
  PreviousState state{.tags = order.tags, .due_at = order.due_at()};
  if (order.history.back().expired) state.expired_status = order.status();
  return state;
}

std::span<const Hold> Record::holds_before() const {
  if (version_before == 0 || before.expired_status) return {};
  return order.history.at(version_before - 1).holds;
}

std::size_t Record::weight() const {
  constexpr std::size_t kElementBytes = 64;
  std::size_t elements = order.history.size() + order.legs.size();
  for (const Version& version : order.history)
    elements += version.legs.size() + version.holds.size();
  for (const Refund& refund : order.refunds) elements += refund.items.size() + refund.legs.size();
  return std::max(stored_bytes,
                  order.items.packed_bytes() + order.detail.size() + kElementBytes * elements);
}

std::string encode_known_items(const Items& items, const Dictionaries& dictionaries) {
  constexpr std::size_t kUsualItemBytes = 15;
  boost::container::small_vector<Item, kItemsAtOnce> unpacked;
  boost::container::static_vector<std::string_view, kItemsAtOnce> first_texts;
  for (const Item& item : items) {
    unpacked.push_back(item);
    if (unpacked.size() <= kItemsAtOnce)
      first_texts.push_back(item.sku.value_or(item.name.value_or("")));
  }
  dictionaries.products.prefetch({first_texts.data(), first_texts.size()});

  std::string bytes;
  bytes.reserve(items.size() * kUsualItemBytes);
  ByteWriter out(bytes);
  bool all_known = true;
  Dictionary::Offset expected = 0;
  encode_items(out, unpacked, [&](std::string_view text) {
    all_known = all_known && dictionaries.products.write_known(out, text, expected);
  });
  return all_known ? std::move(bytes) : std::string();
}

void encode_record(std::string& bytes, const Record& record, std::string_view known_items,
                   Dictionaries& dictionaries) {
  const Order& order = record.order;
  ByteWriter out(bytes);
  encode_header(out, record, dictionaries.labels);
  out.byte(codec::flags_of(order) | (record.previous ? kPrevious : 0) |
           (record.version_before == order.version() ? kRepeatsVersion : 0) |
           (record.is_restored ? kRestored : 0));
  if (record.previous || record.is_restored) out.varint(order.id);
  if (record.previous) out.varint(*record.previous);
  if (record.is_restored) out.varint(record.version_before);
  codec::encode_order(out, order, DictionaryWriter{dictionaries, known_items});
  intern_posted_symbols(record, dictionaries.labels);
}

Record decode_record(std::string_view bytes, Position position, const Dictionaries& dictionaries) {
  Record record{.position = position, .stored_bytes = bytes.size()};
  Order& order = record.order;
  ByteReader in(bytes);
  const std::uint64_t header = decode_header(in, dictionaries.labels, record);
  const std::uint8_t flags = in.byte();
  record.is_restored = (flags & kRestored) != 0;
  const bool has_id = (flags & (kPrevious | kRestored)) != 0;
  if (has_id) order.id = in.varint();
  if (flags & kPrevious) record.previous = in.varint();
  if (record.is_restored) record.version_before = in.varint();
  codec::decode_order(in, flags, DictionaryReader{dictionaries}, order);
  if (!has_id) order.id = make_order_id(position, order.buyer);
  if (!record.is_restored && !(header & kVersionBefore))
    record.version_before = order.version() - ((flags & kRepeatsVersion) != 0 ? 0 : 1);
  if (record.previous && !(header & kDueBefore)) record.before.due_at = order.due_at();
  const bool is_consistent = record.previous
                                 ? record.version_before > 0
                                 : record.version_before == 0 && header <= kVersionBefore;
  if (record.version_before > order.version() || !is_consistent)
    throw MalformedBytes("a stored order follows a version that it does not have");
  return record;
}

}  // namespace orderbase::embedded
