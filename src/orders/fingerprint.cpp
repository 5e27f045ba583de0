#include "orders/fingerprint.h"

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/text.h"
#include "json/objects.h"
#include "orders/field_count.h"

namespace orderbase {
namespace {

void put(ByteWriter& out, std::string_view text) {
  out.sized(text);
}

void put(ByteWriter& out, const Decimal& amount) {
  out.sized(amount.normalized().to_string());
}

template <typename T>
void put(ByteWriter& out, const std::optional<T>& field) {
  out.byte(field ? 1 : 0);
  if (field) put(out, *field);
}

enum class Details : std::uint8_t { kKept, kLeftOut };

std::string canonical_form(const Items& items, Details details = Details::kKept) {
  std::string form;
  ByteWriter out(form);
  for (const Item& item : items) {
    put(out, item.sku);
    put(out, item.name);
    put(out, item.quantity);
    put(out, item.price);
    if (details == Details::kKept) put(out, json::canonical(item.detail));
  }
  return form;
}

// Hashes the create that would give the order's present content.
std::uint64_t hash_create(const Order& order, std::string_view status, const Decimal& refunded) {
  std::string form;
  ByteWriter out(form);
  put(out, order.type);
  put(out, order.symbol);
  put(out, order.amount);
  put(out, status);
  put(out, refunded);
  put(out, canonical_form(order.items));
  put(out, json::canonical(order.detail));
  return hash_of(form);
}

std::uint64_t hash_terms(const Order& order, const Decimal& refunded) {
  std::string form;
  ByteWriter out(form);
  put(out, order.amount);
  put(out, refunded);
  put(out, canonical_form(order.items, Details::kLeftOut));
  return hash_of(form);
}

bool has_fingerprint(const Order& order) {
  return order.fingerprint || order.erased_version == 0;
}

}  // namespace

bool same_items(const Items& left, const Items& right) {
  return left.size() == right.size() && canonical_form(left) == canonical_form(right);
}

bool same_detail(std::string_view left, std::string_view right) {
  return left == right || json::canonical(left) == json::canonical(right);
}

static_assert(kFieldsOf<Order> == 19, "hash a new field, but only where an order has it");

std::uint64_t fingerprint_of(const Order& order) {
  if (order.fingerprint) return *order.fingerprint;
  return hash_create(order, order.status(), order.refunded);
}

std::optional<std::uint64_t> original_terms_of(const Order& order) {
  if (order.original_terms) return order.original_terms;
  if (order.version() == 1) return hash_terms(order, order.refunded);
  // If the fingerprint matches, the content has not changed since the create. The create either
  // had no `refunded`, or gave the first refund.
  const Decimal first_refund = order.refunds.empty() ? Decimal() : order.refunds.front().amount;
  for (const Decimal& refunded : {Decimal(), first_refund}) {
    if (order.fingerprint == hash_create(order, order.history.front().status, refunded))
      return hash_terms(order, refunded);
  }
  return std::nullopt;
}

bool same_create(const Order& one, const Order& other) {
  if (has_fingerprint(one) && has_fingerprint(other))
    return fingerprint_of(one) == fingerprint_of(other);
  const Version& first = one.history.front();
  const Version& others_first = other.history.front();
  if (one.type != other.type || one.symbol != other.symbol || first.status != others_first.status)
    return false;
  const std::optional<std::uint64_t> terms = original_terms_of(one);
  const std::optional<std::uint64_t> others_terms = original_terms_of(other);
  return terms && others_terms ? terms == others_terms : first.settled == others_first.settled;
}

}  // namespace orderbase
