#include "orders/items.h"

namespace orderbase {
namespace {

// An item is a byte that says which fields it has, then those fields. The back office stores this
// form, so a change needs a new format there.
enum ItemField : std::uint8_t { kSku = 1, kName = 2, kQuantity = 4, kPrice = 8, kDetail = 16 };

Item read_item(ByteReader& in) {
  const std::uint8_t fields = in.byte();
  Item item;
  if (fields & kSku) item.sku = in.sized();
  if (fields & kName) item.name = in.sized();
  if (fields & kQuantity) item.quantity = Decimal::decode(in);
  if (fields & kPrice) item.price = Decimal::decode(in);
  if (fields & kDetail) item.detail = in.sized();
  return item;
}

}  // namespace

void Items::push_back(const Item& item) {
  ByteWriter out(packed_);
  out.byte((item.sku ? kSku : 0) | (item.name ? kName : 0) | (item.quantity ? kQuantity : 0) |
           (item.price ? kPrice : 0) | (item.detail.empty() ? 0 : kDetail));
  if (item.sku) out.sized(*item.sku);
  if (item.name) out.sized(*item.name);
  if (item.quantity) item.quantity->encode(out);
  if (item.price) item.price->encode(out);
  if (!item.detail.empty()) out.sized(item.detail);
  ++size_;
}

Items::Iterator::Iterator(std::string_view packed, std::size_t remaining)
    : packed_(packed), remaining_(remaining), item_(remaining > 0 ? read_item(packed_) : Item()) {}

Items::Iterator& Items::Iterator::operator++() {
  if (--remaining_ > 0) item_ = read_item(packed_);
  return *this;
}

}  // namespace orderbase
