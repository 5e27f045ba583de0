#include "backoffice/row.h"

#include "orders/order_codec.h"

namespace orderbase::backoffice {
namespace {

// The copy has no dictionaries, and keeps items packed, so that a scan only copies them.
struct PlainTexts {
  static void write_seller(ByteWriter& out, std::string_view text) { out.sized(text); }
  static void write_label(ByteWriter& out, std::string_view text) { out.sized(text); }
  static void write_items(ByteWriter& out, const Items& items) {
    out.varint(items.size());
    out.sized(items.packed());
  }

  static std::string_view read_seller(ByteReader& in) { return in.sized(); }
  static std::string_view read_label(ByteReader& in) { return in.sized(); }
  static Items read_items(ByteReader& in) {
    const std::size_t count = in.count();
    return {in.sized(), count};
  }
};

}  // namespace

std::string encode_body(const Order& order) {
  std::string body;
  ByteWriter out(body);
  out.byte(codec::flags_of(order));
  out.varint(order.id);
  codec::encode_order(out, order, PlainTexts());
  return body;
}

void decode_body(std::string_view body, Order& order) {
  ByteReader in(body);
  const std::uint8_t flags = in.byte();
  order.id = in.varint();
  codec::decode_order(in, flags, PlainTexts(), order);
}

}  // namespace orderbase::backoffice
