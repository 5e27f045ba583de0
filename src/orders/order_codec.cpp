#include "orders/order_codec.h"

#include "orders/field_count.h"

namespace orderbase::codec {
namespace {

// Fields that few orders have. They come last, so they take no room in the other orders.
enum RareFlag : std::uint8_t { kStaysErased = 1, kOriginalTerms = 2, kTookDefaultStatus = 4 };

static_assert(kFieldsOf<Order> == 19,
              "give a new field a RareFlag, and raise the formats of the embedded store and of the "
              "back office's copy");

void encode_rare_fields(ByteWriter& out, const Order& order) {
  const std::uint64_t flags = (order.stays_erased ? kStaysErased : 0) |
                              (order.original_terms ? kOriginalTerms : 0) |
                              (order.took_default_status ? kTookDefaultStatus : 0);
  if (order.erased_version > 0 || flags != 0) out.varint(order.erased_version);
  if (flags != 0) out.varint(flags);
  if (order.original_terms) out.fixed(*order.original_terms);
}

void decode_rare_fields(ByteReader& in, Order& order) {
  order.erased_version = in.at_end() ? 0 : in.varint();
  const std::uint64_t flags = in.at_end() ? 0 : in.varint();
  order.stays_erased = (flags & kStaysErased) != 0;
  order.took_default_status = (flags & kTookDefaultStatus) != 0;
  order.original_terms = (flags & kOriginalTerms) ? std::optional(in.fixed()) : std::nullopt;
}

bool has_refunds(const Order& order) {
  return !order.refunds.empty() || !order.refunded.identical_to(Decimal());
}

// No ref is empty, so an empty text stands for none.
void set_ref(std::optional<std::string>& ref, std::string_view text) {
  if (text.empty()) return ref.reset();
  ref = text;
}

}  // namespace

std::uint8_t flags_of(const Order& order) {
  return (order.fingerprint ? kFingerprint : 0) | (order.ref ? kRef : 0) |
         (order.detail.empty() ? 0 : kDetail) | (has_refunds(order) ? kRefunds : 0) |
         (order.confirmed_at ? kConfirmed : 0);
}

void encode_head(ByteWriter& out, const Order& order) {
  if (order.fingerprint) out.fixed(*order.fingerprint);
  if (order.confirmed_at) out.varint(*order.confirmed_at);
  if (order.ref) out.sized(*order.ref);
  out.sized(order.buyer);
}

void decode_head(ByteReader& in, std::uint8_t flags, Order& order) {
  order.fingerprint = (flags & kFingerprint) ? std::optional(in.fixed()) : std::nullopt;
  order.confirmed_at = (flags & kConfirmed) ? std::optional<Timestamp>(in.varint()) : std::nullopt;
  set_ref(order.ref, (flags & kRef) ? in.sized() : std::string_view());
  order.buyer = in.sized();
}

void encode_tail(ByteWriter& out, const Order& order) {
  if (!order.detail.empty()) out.sized(order.detail);
  if (has_refunds(order)) {
    order.refunded.encode(out);
    out.varint(order.refunds.size());
    for (const Refund& refund : order.refunds) {
      out.sized(refund.ref.value_or(""));
      refund.amount.encode(out);
      out.varint(refund.at);
    }
  }
  encode_rare_fields(out, order);
}

void decode_tail(ByteReader& in, std::uint8_t flags, Order& order) {
  order.detail = (flags & kDetail) ? in.sized() : std::string_view();
  order.refunded = (flags & kRefunds) ? Decimal::decode(in) : Decimal();
  order.refunds.resize((flags & kRefunds) ? in.count() : 0);
  for (Refund& refund : order.refunds) {
    set_ref(refund.ref, in.sized());
    refund.amount = Decimal::decode(in);
    refund.at = static_cast<Timestamp>(in.varint());
  }
  decode_rare_fields(in, order);
}

}  // namespace orderbase::codec
