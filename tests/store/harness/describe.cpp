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

std::string text(const std::vector<LegRequest>& legs);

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

// These two give a part to append to a line, or nothing.
std::string flag(std::string_view name, bool is_set) {
  return is_set ? " " + text(name) : "";
}

std::string listed(std::string_view name, const Lines& values) {
  return values.empty() ? "" : " " + words(name, values);
}

std::string listed(std::string_view name, const std::vector<RefundLine>& lines) {
  Lines values;
  for (const RefundLine& line : lines) values.push_back(words(line.name, line.amount));
  return listed(name, values);
}

std::string text(const std::vector<LegRequest>& legs) {
  Lines lines;
  for (const LegRequest& leg : legs) {
    lines.push_back(
        words(leg.name, leg.from, leg.to, leg.symbol, leg.amount, "refunded", leg.refunded) +
        flag("kept", !leg.refundable));
  }
  return text(lines);
}

// The fields that a create and a patch share.
std::string money_terms(const auto& command) {
  return words("funds", command.require_funds, "override", command.overrides, "hold", command.hold,
               "expires", command.expires_at, "legs", command.legs, "tags", command.tags);
}

std::string text(const CreateOrder& create) {
  return words(create.on_conflict == OnConflict::kUpdate ? "mirror" : "create", create.ref,
               create.buyer, create.seller, create.type, create.symbol, create.amount,
               create.status, "refunded", create.refunded, "items", create.items, "detail",
               create.detail, "created", create.created_at, "updated", create.updated_at,
               money_terms(create));
}

std::string text(const PatchOrder& patch) {
  return words("patch", patch.id, patch.status, patch.amount, "items", patch.items, "detail",
               patch.detail, "updated", patch.updated_at, "if", patch.if_version, patch.if_status,
               money_terms(patch)) +
         flag("clears expiry", patch.clears_expiry);
}

std::string text(const RefundOrder& refund) {
  return words("refund", refund.id, refund.ref, refund.amount, "at", refund.at, "if",
               refund.if_version, "funds", refund.require_funds, "override", refund.overrides,
               "reason", refund.reason) +
         listed("items", refund.items) + listed("legs", refund.legs);
}

std::string text(const EraseOrder& erase) {
  return words("erase", erase.id) + listed("keep", erase.keep);
}

std::string text(const ExpireOrder& expire) {
  return words("expire", expire.id);
}

std::string text(const RestoreOrder& restore) {
  return words("restore", describe(restore.order));
}

}  // namespace

static_assert(kFieldsOf<Order> == 25,
              "describe a new field, and give it to the model and the workload");

std::string describe(const Order& order) {
  return words(order.id, order.ref, order.buyer, order.seller, order.type, order.symbol,
               order.amount, "created", order.created_at, "refunded", order.refunded,
               describe_fully(order.refunds), "items", order.items, sorted(order.detail),
               describe_fully(order.history)) +
         listed("legs", describe(order.legs)) + listed("tags", order.tags) +
         flag("hold", order.hold) +
         flag(words("expires", order.expires_at), order.expires_at.has_value()) +
         flag("mirrored", order.is_mirrored);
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
  return words(key.at, key.order_id, key.version, key.side == Side::kDebit ? "debit" : "credit",
               key.line);
}

std::string describe(const Difference& difference) {
  return words(difference.what, difference.party, difference.description);
}

std::string describe(const Leg& leg) {
  return words(leg.name, leg.from, leg.to, leg.symbol, leg.amount, "settled", leg.settled,
               "refunded", leg.refunded) +
         flag("kept", !leg.refundable);
}

std::string describe(const LegPosting& posting) {
  return words(posting.name, posting.from, posting.to, posting.symbol, posting.amount);
}

std::string describe(const Hold& hold) {
  return words(hold.party, hold.symbol, hold.amount);
}

std::string describe(const Account& account) {
  return words(account.party, describe_fully(account.balance));
}

std::string describe(const Rule& rule) {
  return words(rule.name, "party", rule.party, "prefix", rule.prefix, "symbol", rule.symbol, "min",
               rule.min_balance, "decimals", rule.decimals) +
         flag("exempt", rule.is_exempt);
}

std::string describe(const PolicyChange& change) {
  if (const auto* rule = std::get_if<Rule>(&change)) return words("put", describe(*rule));
  if (const auto* deletion = std::get_if<DeleteRule>(&change))
    return words("delete", deletion->name);
  const auto& books = std::get<CloseBooks>(change);
  return words("close before", books.before) + flag("reopen", books.reopen);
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
               filter.ref, "tag", filter.tag, filter.types, filter.symbols, filter.statuses, "from",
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

std::string describe(const AccountQuery& query) {
  return words("prefix", query.prefix, query.symbols, "before", query.before, "after",
               query.after ? words(query.after->party, query.after->symbol) : "-", "limit",
               query.limit);
}

std::string describe_fully(const Version& version) {
  return describe(version) + listed("legs", describe(version.legs)) +
         listed("holds", describe(version.holds)) + flag("override", version.overrides) +
         flag("expired", version.expired);
}

std::string describe_fully(const Refund& refund) {
  return describe(refund) + flag(words("reason", refund.reason), !refund.reason.empty()) +
         listed("items", refund.items) + listed("legs", refund.legs);
}

std::string describe_fully(const Balance& balance) {
  return words(describe(balance), "held", balance.held);
}

std::string describe_fully(const LedgerEntry& entry) {
  return words(describe(entry), "ref", entry.ref, "type", entry.type, "leg", entry.leg);
}

}  // namespace orderbase
