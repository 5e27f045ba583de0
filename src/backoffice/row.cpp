#include "backoffice/row.h"

#include "base/bytes.h"
#include "orders/field_count.h"

namespace orderbase::backoffice {
namespace {

enum BodyPart : std::uint8_t {
  kHasFingerprint = 1,
  kHasConfirmation = 2,
  kWasErased = 4,
  kStaysErased = 8,
  kHasOriginalTerms = 16,
  kTookDefaultStatus = 32,
};

// No ref is empty.
void read_ref(ByteReader& in, std::optional<std::string>& ref) {
  const std::string_view text = in.sized();
  if (text.empty()) return ref.reset();
  ref = text;
}

}  // namespace

static_assert(kFieldsOf<Order> == 19,
              "append a new field to the body, and raise the copy's format");

std::string encode_body(const Order& order) {
  std::string body;
  ByteWriter out(body);
  out.varint(order.id);
  out.varint(order.created_at);
  out.sized(order.ref.value_or(""));
  for (const auto* name : {&order.buyer, &order.seller, &order.type, &order.symbol, &order.detail})
    out.sized(*name);
  order.amount.encode(out);
  order.refunded.encode(out);
  out.varint(order.items.size());
  out.sized(order.items.packed());
  out.varint(order.history.size());
  for (const Version& version : order.history) {
    out.varint(version.at - order.created_at);
    out.sized(version.status);
    version.settled.encode(out);
  }
  out.varint(order.refunds.size());
  for (const Refund& refund : order.refunds) {
    out.signed_varint(refund.at - order.created_at);
    out.sized(refund.ref.value_or(""));
    refund.amount.encode(out);
  }
  out.byte((order.fingerprint ? kHasFingerprint : 0) | (order.confirmed_at ? kHasConfirmation : 0) |
           (order.erased_version > 0 ? kWasErased : 0) | (order.stays_erased ? kStaysErased : 0) |
           (order.original_terms ? kHasOriginalTerms : 0) |
           (order.took_default_status ? kTookDefaultStatus : 0));
  if (order.fingerprint) out.fixed(*order.fingerprint);
  if (order.confirmed_at) out.varint(*order.confirmed_at);
  if (order.erased_version > 0) out.varint(order.erased_version);
  if (order.original_terms) out.fixed(*order.original_terms);
  return body;
}

void decode_body(std::string_view body, Order& order) {
  ByteReader in(body);
  order.id = in.varint();
  order.created_at = static_cast<Timestamp>(in.varint());
  read_ref(in, order.ref);
  for (auto* name : {&order.buyer, &order.seller, &order.type, &order.symbol, &order.detail})
    *name = in.sized();
  order.amount = Decimal::decode(in);
  order.refunded = Decimal::decode(in);
  const std::size_t items = in.count();
  order.items = Items(in.sized(), items);
  order.history.resize(in.count());
  if (order.history.empty()) throw MalformedBytes("an order has no version");
  for (Version& version : order.history) {
    version.at = wrapping_sum(order.created_at, static_cast<Timestamp>(in.varint()));
    version.status = in.sized();
    version.settled = Decimal::decode(in);
  }
  order.refunds.resize(in.count());
  for (Refund& refund : order.refunds) {
    refund.at = wrapping_sum(order.created_at, in.signed_varint());
    read_ref(in, refund.ref);
    refund.amount = Decimal::decode(in);
  }
  const std::uint8_t parts = in.byte();
  order.fingerprint = (parts & kHasFingerprint) ? std::optional(in.fixed()) : std::nullopt;
  order.confirmed_at =
      (parts & kHasConfirmation) ? std::optional<Timestamp>(in.varint()) : std::nullopt;
  order.erased_version = (parts & kWasErased) ? in.varint() : 0;
  order.original_terms = (parts & kHasOriginalTerms) ? std::optional(in.fixed()) : std::nullopt;
  order.stays_erased = (parts & kStaysErased) != 0;
  order.took_default_status = (parts & kTookDefaultStatus) != 0;
}

}  // namespace orderbase::backoffice
