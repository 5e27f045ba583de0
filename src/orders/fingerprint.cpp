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

// The first version settled the amount, less what the create said was refunded.
bool same_first_version(const Order& one, const Order& other) {
  const Version& left = one.history.front();
  const Version& right = other.history.front();
  // Under another lifecycle the same status may settle nothing.
  return left.status == right.status &&
         (left.settled == right.settled || left.settled.is_zero() || right.settled.is_zero());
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
  std::string form;
  ByteWriter out(form);
  put(out, order.type);
  put(out, order.symbol);
  put(out, order.amount);
  put(out, order.status());
  put(out, order.refunded);
  put(out, canonical_form(order.items));
  put(out, json::canonical(order.detail));
  return hash_of(form);
}

std::uint64_t original_terms_of(const Order& order) {
  if (order.original_terms) return *order.original_terms;
  std::string form;
  ByteWriter out(form);
  put(out, order.amount);
  put(out, canonical_form(order.items, Details::kLeftOut));
  return hash_of(form);
}

bool same_create(const Order& one, const Order& other) {
  if (one.erased_version == 0 && other.erased_version == 0)
    return fingerprint_of(one) == fingerprint_of(other);
  return one.type == other.type && one.symbol == other.symbol && same_first_version(one, other) &&
         original_terms_of(one) == original_terms_of(other);
}

}  // namespace orderbase
