#include "store/harness/describe.h"

#include <array>

#include "json/objects.h"
#include "orders/field_count.h"

namespace orderbase {
namespace {

std::string text(std::string_view value) {
  return std::string(value);
}

std::string text(std::integral auto value) {
  return std::to_string(value);
}

std::string text(const Decimal& value) {
  return value.to_string();
}

std::string text(const Items& items) {
  return describe(items);
}

std::string text(Direction direction) {
  return direction == Direction::kNewestFirst ? "newest first" : "oldest first";
}

std::string text(const Lines& values) {
  std::string joined;
  for (const std::string& value : values) joined += (joined.empty() ? "" : ", ") + value;
  return "[" + joined + "]";
}

template <typename T>
std::string text(const std::optional<T>& value) {
  return value ? text(*value) : "-";
}

std::string words(const auto& first, const auto&... rest) {
  std::string line = text(first);
  ((line += ' ', line += text(rest)), ...);
  return line;
}

std::string sorted(std::string_view object) {
  return object.empty() ? "{}" : json::canonical(object);
}

std::string text(const CreateOrder& create) {
  return words(create.on_conflict == OnConflict::kUpdate ? "mirror" : "create", create.ref,
               create.buyer, create.seller, create.type, create.symbol, create.amount,
               create.status, "refunded", create.refunded, "items", create.items, "detail",
               create.detail, "created", create.created_at, "updated", create.updated_at, "funds",
               create.require_funds);
}

std::string text(const PatchOrder& patch) {
  return words("patch", patch.id, patch.status, patch.amount, "items", patch.items, "detail",
               patch.detail, "updated", patch.updated_at, "if", patch.if_version, patch.if_status,
               "funds", patch.require_funds);
}

std::string text(const RefundOrder& refund) {
  return words("refund", refund.id, refund.ref, refund.amount, "at", refund.at, "if",
               refund.if_version, "funds", refund.require_funds);
}

std::string text(const EraseOrder& erase) {
  return words("erase", erase.id);
}

std::string text(const RestoreOrder& restore) {
  return words("restore", describe(restore.order));
}

}  // namespace

static_assert(kFieldsOf<Order> == 19,
              "describe a new field, and give it to the model and the workload");

std::string describe(const Order& order) {
  return words(order.id, order.ref, order.buyer, order.seller, order.type, order.symbol,
               order.amount, "created", order.created_at, "refunded", order.refunded,
               describe(order.refunds), "items", order.items, sorted(order.detail),
               describe(order.history));
}

std::string describe(const Items& items) {
  Lines lines;
  for (const Item& item : items) {
    lines.push_back(words(item.sku, item.name, item.quantity, item.price, sorted(item.detail)));
  }
  return text(lines);
}

std::string describe(const Version& version) {
  return words(version.at, version.status, version.settled);
}

std::string describe(const Refund& refund) {
  return words(refund.at, refund.ref, refund.amount);
}

std::string describe(const Balance& balance) {
  return words(balance.symbol, balance.balance);
}

std::string describe(const Count& count) {
  return words(count.value, count.count);
}

std::string describe(const LedgerEntry& entry) {
  return words(entry.key.at, entry.counterparty, entry.symbol, entry.amount, "=", entry.balance);
}

std::string describe(const LedgerKey& key) {
  return words(key.at, key.order_id, key.version, key.side == Side::kDebit ? "debit" : "credit");
}

std::string describe(const Difference& difference) {
  return words(difference.what, difference.party, difference.description);
}

std::string describe(const Result<Outcome>& outcome) {
  static constexpr std::array kEffects = {"created", "unchanged", "updated"};
  return outcome ? kEffects.at(static_cast<std::size_t>(outcome->effect)) : code_of(outcome);
}

std::string describe(const Command& command) {
  return std::visit([](const auto& each) { return text(each); }, command);
}

std::string describe(const OrderFilter& filter) {
  return words("buyer", filter.buyer, "seller", filter.seller, "party", filter.party, "ref",
               filter.ref, filter.types, filter.symbols, filter.statuses, "from",
               filter.created.from, "to", filter.created.to);
}

std::string describe(const ListQuery& query) {
  return words(describe(query.filter), query.direction, "after",
               query.after ? words(query.after->created_at, query.after->id) : "-", "skip",
               query.skip, "limit", query.limit);
}

std::string describe(const LedgerQuery& query) {
  return words(query.party, query.symbols, "from", query.at.from, "to", query.at.to,
               query.direction, "after", query.after ? describe(*query.after) : "-", "limit",
               query.limit);
}

}  // namespace orderbase
