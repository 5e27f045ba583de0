#include "orders/fingerprint.h"

#include <algorithm>
#include <array>
#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/text.h"
#include "json/objects.h"
#include "orders/field_count.h"
#include "orders/legs.h"
#include "orders/order_json.h"

namespace orderbase {
namespace {

// Room is reserved for a create's form, which an order's first update needs on the writer thread.
constexpr std::size_t kUsualElementBytes = 64;
constexpr std::size_t kUsualFormBytes = 512;

void put(ByteWriter& out, std::string_view text) {
  out.sized(text);
}

void put(ByteWriter& out, const Decimal& amount) {
  std::array<char, 64> text{};
  const Decimal plain = amount.normalized();
  if (plain.text_size_bound() > text.size()) return out.sized(plain.to_string());
  out.sized({text.data(), plain.to_chars(text.data())});
}

template <std::integral Number>
void put(ByteWriter& out, Number number) {
  out.varint(static_cast<std::uint64_t>(number));
}

void put(ByteWriter& out, const Items& items);
void put(ByteWriter& out, const LegRequest& leg);
void put(ByteWriter& out, const Leg& leg);
void put(ByteWriter& out, const RefundLine& line);
template <typename T>
void put(ByteWriter& out, const std::vector<T>& list);

template <typename T>
void put(ByteWriter& out, const std::optional<T>& field) {
  out.byte(field ? 1 : 0);
  if (field) put(out, *field);
}

template <typename... Fields>
void put_all(ByteWriter& out, const Fields&... fields) {
  (put(out, fields), ...);
}

// The order of the elements does not count.
template <typename T>
void put(ByteWriter& out, const std::vector<T>& list) {
  std::vector<std::string> forms(list.size());
  for (std::size_t i = 0; i < list.size(); ++i) {
    forms[i].reserve(kUsualElementBytes);
    ByteWriter form(forms[i]);
    put(form, list[i]);
  }
  std::ranges::sort(forms);
  out.varint(forms.size());
  for (const std::string& form : forms) out.raw(form);
}

void put(ByteWriter& out, const LegRequest& leg) {
  put_all(out, leg.name, leg.from, leg.to, leg.symbol, leg.amount, leg.refunded, leg.refundable);
}

void put(ByteWriter& out, const Leg& leg) {
  put_all(out, leg.name, leg.from, leg.to, leg.symbol, leg.amount, leg.refunded, leg.refundable);
}

void put(ByteWriter& out, const RefundLine& line) {
  put_all(out, line.name, line.amount);
}

enum class Details : std::uint8_t { kKept, kLeftOut };

std::string canonical_form(const Items& items, Details details = Details::kKept) {
  std::string form;
  form.reserve(kUsualFormBytes);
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

void put(ByteWriter& out, const Items& items) {
  put(out, canonical_form(items));
}

// Writes nothing for an order without these, whose hashes format 1 has stored.
void put_later_fields(ByteWriter& out, const Order& order) {
  if (!order.legs.empty() || !order.tags.empty() || order.hold || order.expires_at)
    put_all(out, order.legs, order.tags, order.hold, order.expires_at);
}

// Hashes the create that would give the order's present content.
std::uint64_t hash_create(const Order& order, std::string_view status, const Decimal& refunded) {
  std::string form;
  form.reserve(kUsualFormBytes);
  ByteWriter out(form);
  put_all(out, order.type, order.symbol, order.amount, status, refunded, order.items,
          json::canonical(order.detail));
  put_later_fields(out, order);
  return hash_of(form);
}

std::uint64_t hash_terms(const Order& order, const Decimal& refunded) {
  std::string form;
  ByteWriter out(form);
  put_all(out, order.amount, refunded, canonical_form(order.items, Details::kLeftOut));
  put_later_fields(out, order);
  return hash_of(form);
}

bool has_fingerprint(const Order& order) {
  return order.fingerprint || order.erased_version == 0;
}

// A patch's detail may be "null".
std::optional<std::string> canonical_detail(const std::optional<std::string>& detail) {
  if (!detail || *detail == "null") return detail;
  return json::canonical(*detail);
}

static_assert(kFieldsOf<CreateOrder> == 19 && kFieldsOf<PatchOrder> == 15 &&
                  kFieldsOf<RefundOrder> == 10,
              "hash a new field of a command, but only where it is given");

void put_command(ByteWriter& out, const CreateOrder& create) {
  put_all(out, create.ref, create.buyer, create.seller, create.type, create.symbol, create.amount,
          create.status, create.refunded, create.items, canonical_detail(create.detail),
          create.created_at, create.updated_at, create.on_conflict == OnConflict::kUpdate,
          create.require_funds, create.overrides, create.hold, create.expires_at, create.legs,
          create.tags);
}

void put_command(ByteWriter& out, const PatchOrder& patch) {
  put_all(out, patch.id, patch.status, canonical_detail(patch.detail), patch.amount, patch.items,
          patch.updated_at, patch.if_version, patch.if_status, patch.require_funds, patch.overrides,
          patch.hold, patch.expires_at, patch.clears_expiry, patch.legs, patch.tags);
}

void put_command(ByteWriter& out, const RefundOrder& refund) {
  put_all(out, refund.id, refund.ref, refund.amount, refund.at, refund.if_version,
          refund.require_funds, refund.overrides, refund.reason, refund.items, refund.legs);
}

void put_command(ByteWriter& out, const EraseOrder& erase) {
  put_all(out, erase.id, erase.keep);
}

void put_command(ByteWriter& out, const RestoreOrder& restore) {
  std::string text;
  json::Writer writer(text);
  write_exported(writer, restore.order);
  put(out, text);
}

void put_command(ByteWriter& out, const ExpireOrder& expire) {
  put(out, expire.id);
}

std::map<std::string_view, Decimal> sums_by_name(std::span<const RefundLine> lines) {
  std::map<std::string_view, Decimal> sums;
  for (const RefundLine& line : lines) sums[line.name] += line.amount;
  return sums;
}

}  // namespace

bool same_items(const Items& left, const Items& right) {
  return left.size() == right.size() && canonical_form(left) == canonical_form(right);
}

bool same_detail(std::string_view left, std::string_view right) {
  return left == right || json::canonical(left) == json::canonical(right);
}

bool same_legs(std::span<const Leg> left, std::span<const Leg> right) {
  return left.size() == right.size() && std::ranges::all_of(left, [&](const Leg& leg) {
           const Leg* other = find_leg(right, leg.name);
           return other != nullptr && leg.from == other->from && leg.to == other->to &&
                  leg.symbol == other->symbol && leg.amount == other->amount &&
                  leg.refundable == other->refundable;
         });
}

bool same_tags(std::span<const std::string> left, std::span<const std::string> right) {
  return std::ranges::is_permutation(left, right);
}

bool same_lines(std::span<const RefundLine> left, std::span<const RefundLine> right) {
  return sums_by_name(left) == sums_by_name(right);
}

static_assert(kFieldsOf<Order> == 25, "hash a new field, but only where an order has it");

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

std::uint64_t fingerprint_of(std::span<const Command> commands) {
  std::uint64_t hash = 0;
  std::string form;
  for (const Command& command : commands) {
    form.clear();
    ByteWriter out(form);
    put(out, command.index());
    std::visit([&](const auto& asked) { put_command(out, asked); }, command);
    hash = hash_of(form, hash);
  }
  return hash;
}

}  // namespace orderbase
