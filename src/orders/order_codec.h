#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "orders/order.h"

// An order's binary form, which the embedded store's log and the back office's copy both hold.
//
// The caller writes one byte of flags, then fields of its own, such as the id, and then the order.
// It also supplies `Texts`, which stores the texts that orders repeat, perhaps through
// dictionaries:
//   write_seller(out, text), write_label(out, text), write_items(out, items)
//   read_seller(in), read_label(in), read_items(in)
namespace orderbase::codec {

// Which optional fields follow. The bits 1, 64 and 128 are the caller's.
enum Flag : std::uint8_t {
  kFingerprint = 2,
  kRef = 4,
  kDetail = 8,
  kRefunds = 16,
  kConfirmed = 32,
};

std::uint8_t flags_of(const Order& order);

// The fields before the seller, and those after the items.
void encode_head(ByteWriter& out, const Order& order);
void encode_tail(ByteWriter& out, const Order& order);
void decode_head(ByteReader& in, std::uint8_t flags, Order& order);
void decode_tail(ByteReader& in, std::uint8_t flags, Order& order);

// Most versions settle nothing or the whole amount, which takes two bits beside their time.
enum class Settled : std::uint8_t { kNothing, kAmount, kOther };

inline Settled classify(const Decimal& settled, const Decimal& amount) {
  if (settled.identical_to(Decimal())) return Settled::kNothing;
  return settled.identical_to(amount) ? Settled::kAmount : Settled::kOther;
}

// Writes every field but the id. Nothing may follow it, because its last fields are optional.
template <typename Texts>
void encode_order(ByteWriter& out, const Order& order, const Texts& texts) {
  encode_head(out, order);
  texts.write_seller(out, order.seller);
  texts.write_label(out, order.type);
  texts.write_label(out, order.symbol);
  order.amount.encode(out);
  out.varint(order.created_at);
  out.varint(order.history.size());
  Timestamp before = order.created_at;
  for (const Version& version : order.history) {
    const Settled settled = classify(version.settled, order.amount);
    out.varint((version.at - before) << 2 | static_cast<std::uint8_t>(settled));
    texts.write_label(out, version.status);
    if (settled == Settled::kOther) version.settled.encode(out);
    before = version.at;
  }
  texts.write_items(out, order.items);
  encode_tail(out, order);
}

// Sets every field but the id, so one Order and its buffers can serve a whole scan. Throws
// MalformedBytes.
template <typename Texts>
void decode_order(ByteReader& in, std::uint8_t flags, const Texts& texts, Order& order) {
  decode_head(in, flags, order);
  order.seller = texts.read_seller(in);
  order.type = texts.read_label(in);
  order.symbol = texts.read_label(in);
  order.amount = Decimal::decode(in);
  std::uint64_t at = in.varint();
  order.created_at = static_cast<Timestamp>(at);
  order.history.resize(in.count());
  if (order.history.empty()) throw MalformedBytes("a stored order has no version");
  for (Version& version : order.history) {
    const std::uint64_t head = in.varint();
    at += head >> 2;
    version.at = static_cast<Timestamp>(at);
    version.status = texts.read_label(in);
    const auto settled = static_cast<Settled>(head & 3);
    if (settled == Settled::kOther) {
      version.settled = Decimal::decode(in);
    } else {
      version.settled = settled == Settled::kAmount ? order.amount : Decimal();
    }
  }
  order.items = texts.read_items(in);
  decode_tail(in, flags, order);
}

}  // namespace orderbase::codec
