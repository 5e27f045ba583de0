#include "store/embedded/log/record.h"

#include <boost/container/small_vector.hpp>
#include <boost/container/static_vector.hpp>

#include "orders/order_codec.h"

namespace orderbase::embedded {
namespace {

// The record's own bits in the byte of flags that it shares with the order.
enum RecordFlag : std::uint8_t { kPrevious = 1, kRepeatsVersion = 64, kRestored = 128 };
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

}  // namespace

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
  out.byte(codec::flags_of(order) | (record.previous ? kPrevious : 0) |
           (record.version_before == order.version() ? kRepeatsVersion : 0) |
           (record.is_restored ? kRestored : 0));
  if (record.previous || record.is_restored) out.varint(order.id);
  if (record.previous) out.varint(*record.previous);
  if (record.is_restored) out.varint(record.version_before);
  codec::encode_order(out, order, DictionaryWriter{dictionaries, known_items});
}

Record decode_record(std::string_view bytes, Position position, const Dictionaries& dictionaries) {
  Record record{.position = position};
  Order& order = record.order;
  ByteReader in(bytes);
  const std::uint8_t flags = in.byte();
  record.is_restored = (flags & kRestored) != 0;
  const bool has_id = (flags & (kPrevious | kRestored)) != 0;
  if (has_id) order.id = in.varint();
  if (flags & kPrevious) record.previous = in.varint();
  if (record.is_restored) record.version_before = in.varint();
  codec::decode_order(in, flags, DictionaryReader{dictionaries}, order);
  if (!has_id) order.id = make_order_id(position, order.buyer);
  if (!record.is_restored)
    record.version_before = order.version() - ((flags & kRepeatsVersion) != 0 ? 0 : 1);
  if (record.version_before > order.version() || (record.previous && record.version_before == 0))
    throw MalformedBytes("a stored order follows a version that it does not have");
  return record;
}

}  // namespace orderbase::embedded
