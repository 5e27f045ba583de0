#include "orders/order_codec.h"

#include <algorithm>

#include <boost/container/small_vector.hpp>

#include "orders/field_count.h"

namespace orderbase::codec {
namespace {

// Fields that few orders have. They come last, so they take no room in the other orders. The flags
// are a varint, so there is room for more.
enum RareFlag : std::uint16_t {
  kStaysErased = 1,
  kOriginalTerms = 2,
  kTookDefaultStatus = 4,
  kLegs = 8,
  kVersionParts = 16,  // some version has a VersionFlag
  kHold = 32,
  kTags = 64,
  kExpiresAt = 128,
  kAwaitsExpiry = 256,
  kMirrored = 512,
  kRefundParts = 1024,  // some refund has a reason or lines
  kFirstUnknown = 2048,
};

enum VersionFlag : std::uint8_t { kPostings = 1, kHolds = 2, kOverrides = 4, kExpired = 8 };

// The names that an order's legs, postings and holds repeat. Each is written once, and after that
// as its number. The table is bounded, so that a number is one byte and a search is short.
class NameTable {
 public:
  explicit NameTable(const Order& order) : names_{order.buyer, order.seller, order.symbol} {}

  void write(ByteWriter& out, std::string_view name) {
    const auto found = std::find(names_.begin(), names_.end(), name);
    if (found != names_.end()) return out.byte(1 + (found - names_.begin()));
    out.byte(0);
    out.sized(add(name));
  }

  std::string_view read(ByteReader& in) {
    const std::size_t number = in.byte();
    if (number > names_.size()) throw MalformedBytes("a stored order has an unknown name");
    return number == 0 ? add(in.sized()) : names_[number - 1];
  }

 private:
  static constexpr std::size_t kMaxNames = 255;

  std::string_view add(std::string_view name) {
    if (names_.size() < kMaxNames) names_.push_back(name);
    return name;
  }

  boost::container::small_vector<std::string_view, 16> names_;
};

template <typename Movement>
void encode_movement(ByteWriter& out, NameTable& names, const Movement& leg) {
  for (const std::string* name : {&leg.name, &leg.from, &leg.to, &leg.symbol})
    names.write(out, *name);
  leg.amount.encode(out);
}

template <typename Movement>
void decode_movement(ByteReader& in, NameTable& names, Movement& leg) {
  for (std::string* name : {&leg.name, &leg.from, &leg.to, &leg.symbol}) *name = names.read(in);
  leg.amount = Decimal::decode(in);
}

void encode_legs(ByteWriter& out, NameTable& names, const std::vector<Leg>& legs) {
  out.varint(legs.size());
  for (const Leg& leg : legs) {
    encode_movement(out, names, leg);
    leg.settled.encode(out);
    leg.refunded.encode(out);
    out.byte(leg.refundable ? 1 : 0);
  }
}

void decode_legs(ByteReader& in, NameTable& names, std::vector<Leg>& legs) {
  legs.resize(in.count());
  for (Leg& leg : legs) {
    decode_movement(in, names, leg);
    leg.settled = Decimal::decode(in);
    leg.refunded = Decimal::decode(in);
    leg.refundable = in.byte() != 0;
  }
}

std::uint8_t version_flags_of(const Version& version) {
  return (version.legs.empty() ? 0 : kPostings) | (version.holds.empty() ? 0 : kHolds) |
         (version.overrides ? kOverrides : 0) | (version.expired ? kExpired : 0);
}

void encode_version_parts(ByteWriter& out, NameTable& names, const Version& version) {
  out.byte(version_flags_of(version));
  if (!version.legs.empty()) out.varint(version.legs.size());
  for (const LegPosting& leg : version.legs) encode_movement(out, names, leg);
  if (!version.holds.empty()) out.varint(version.holds.size());
  for (const Hold& hold : version.holds) {
    names.write(out, hold.party);
    names.write(out, hold.symbol);
    hold.amount.encode(out);
  }
}

void decode_version_parts(ByteReader& in, NameTable& names, Version& version) {
  const std::uint8_t flags = in.byte();
  version.overrides = (flags & kOverrides) != 0;
  version.expired = (flags & kExpired) != 0;
  version.legs.resize((flags & kPostings) ? in.count() : 0);
  for (LegPosting& leg : version.legs) decode_movement(in, names, leg);
  version.holds.resize((flags & kHolds) ? in.count() : 0);
  for (Hold& hold : version.holds) {
    hold.party = names.read(in);
    hold.symbol = names.read(in);
    hold.amount = Decimal::decode(in);
  }
}

bool has_parts(const Refund& refund) {
  return !refund.reason.empty() || !refund.items.empty() || !refund.legs.empty();
}

void encode_refund_parts(ByteWriter& out, NameTable& names, const Refund& refund) {
  out.sized(refund.reason);
  for (const std::vector<RefundLine>* lines : {&refund.items, &refund.legs}) {
    out.varint(lines->size());
    for (const RefundLine& line : *lines) {
      names.write(out, line.name);
      line.amount.encode(out);
    }
  }
}

void decode_refund_parts(ByteReader& in, NameTable& names, Refund& refund) {
  refund.reason = in.sized();
  for (std::vector<RefundLine>* lines : {&refund.items, &refund.legs}) {
    lines->resize(in.count());
    for (RefundLine& line : *lines) {
      line.name = names.read(in);
      line.amount = Decimal::decode(in);
    }
  }
}

static_assert(kFieldsOf<Order> == 25 && kFieldsOf<Version> == 7 && kFieldsOf<Refund> == 6,
              "give a new field a RareFlag, and raise the formats of the embedded store and of the "
              "back office's copy");

std::uint64_t rare_flags_of(const Order& order) {
  return (order.stays_erased ? kStaysErased : 0) | (order.original_terms ? kOriginalTerms : 0) |
         (order.took_default_status ? kTookDefaultStatus : 0) | (order.legs.empty() ? 0 : kLegs) |
         (std::ranges::any_of(order.history, version_flags_of) ? kVersionParts : 0) |
         (order.hold ? kHold : 0) | (order.tags.empty() ? 0 : kTags) |
         (order.expires_at ? kExpiresAt : 0) | (order.awaits_expiry ? kAwaitsExpiry : 0) |
         (order.is_mirrored ? kMirrored : 0) |
         (std::ranges::any_of(order.refunds, has_parts) ? kRefundParts : 0);
}

void encode_rare_fields(ByteWriter& out, const Order& order) {
  const std::uint64_t flags = rare_flags_of(order);
  if (order.erased_version > 0 || flags != 0) out.varint(order.erased_version);
  if (flags == 0) return;
  out.varint(flags);
  if (order.original_terms) out.fixed(*order.original_terms);
  if (order.expires_at) out.signed_varint(wrapping_difference(*order.expires_at, order.created_at));
  if (flags & kTags) out.varint(order.tags.size());
  for (const std::string& tag : order.tags) out.sized(tag);
  NameTable names(order);
  if (flags & kLegs) encode_legs(out, names, order.legs);
  if (flags & kVersionParts) {
    for (const Version& version : order.history) encode_version_parts(out, names, version);
  }
  if (flags & kRefundParts) {
    for (const Refund& refund : order.refunds) encode_refund_parts(out, names, refund);
  }
}

// The order may hold the lists of one that was decoded before.
void clear_rare_lists(Order& order) {
  order.tags.clear();
  order.legs.clear();
  for (Version& version : order.history) {
    version.legs.clear();
    version.holds.clear();
    version.overrides = version.expired = false;
  }
  for (Refund& refund : order.refunds) {
    refund.reason.clear();
    refund.items.clear();
    refund.legs.clear();
  }
}

void decode_rare_fields(ByteReader& in, Order& order) {
  order.erased_version = in.at_end() ? 0 : in.varint();
  const std::uint64_t flags = in.at_end() ? 0 : in.varint();
  if (flags >= kFirstUnknown) throw MalformedBytes("a stored order has an unknown field");
  order.stays_erased = (flags & kStaysErased) != 0;
  order.took_default_status = (flags & kTookDefaultStatus) != 0;
  order.hold = (flags & kHold) != 0;
  order.awaits_expiry = (flags & kAwaitsExpiry) != 0;
  order.is_mirrored = (flags & kMirrored) != 0;
  order.original_terms = (flags & kOriginalTerms) ? std::optional(in.fixed()) : std::nullopt;
  order.expires_at.reset();
  clear_rare_lists(order);
  if (flags == 0) return;
  if (flags & kExpiresAt) order.expires_at = wrapping_sum(order.created_at, in.signed_varint());
  if (flags & kTags) order.tags.resize(in.count());
  for (std::string& tag : order.tags) tag = in.sized();
  NameTable names(order);
  if (flags & kLegs) decode_legs(in, names, order.legs);
  if (flags & kVersionParts) {
    for (Version& version : order.history) decode_version_parts(in, names, version);
  }
  if (flags & kRefundParts) {
    for (Refund& refund : order.refunds) decode_refund_parts(in, names, refund);
  }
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
