#include "store/sharded/read/entry_labels.h"

#include <map>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "json/document.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

// A document starts with its id and four names, which escapes can double, and then has its symbol.
// Only that start is read, so a large order costs a statement no more than a small one.
constexpr std::size_t kDocumentStartBytes = 4 * 2 * kMaxNameBytes + 256;
constexpr std::string_view kAfterLabel = R"(,"symbol":)";

struct OrderLabel {
  std::optional<std::string> ref;
  std::string type;
};

using OrderLabels = std::map<OrderId, OrderLabel>;

std::optional<OrderLabel> label_in(std::string_view document) {
  const Result<json::Document> start =
      json::Document::parse(std::string(document.substr(0, document.find(kAfterLabel))) + '}');
  if (!start || !start->root().is_object()) return std::nullopt;
  const std::optional<json::Value> ref = start->root().find("ref");
  const std::optional<json::Value> type = start->root().find("type");
  if (!ref || !type) return std::nullopt;
  OrderLabel label{.type = std::string(type->text())};
  if (!ref->is_null()) label.ref.emplace(ref->text());
  return label;
}

// Returns the keys of the ids that have no label yet.
std::vector<Key> unlabelled(const std::set<OrderId>& ids, const OrderLabels& labels) {
  std::vector<Key> keys;
  for (const OrderId id : ids) {
    if (!labels.contains(id)) keys.push_back({id});
  }
  return keys;
}

void label_from_documents(Session& session, const Table& table, const std::set<OrderId>& ids,
                          OrderLabels& labels) {
  const Lookup lookup{&table, unlabelled(ids, labels), kDocumentStartBytes, /*cuts_texts=*/true};
  for (const Row& row : session.read(lookup)) {
    if (std::optional<OrderLabel> label = label_in(text_in(row[OrderCell::kDocument])))
      labels.emplace(number_in(row[OrderCell::kId]), *std::move(label));
  }
}

void label_from_stubs(Session& session, const std::set<OrderId>& ids, OrderLabels& labels) {
  for (const Row& row : session.read(Lookup{&kStubs, unlabelled(ids, labels), 0})) {
    const std::string& ref = text_in(row[StubCell::kRef]);
    labels.emplace(
        number_in(row[StubCell::kId]),
        OrderLabel{ref.empty() ? std::nullopt : std::optional(ref), text_in(row[StubCell::kType])});
  }
}

}  // namespace

void add_refs_and_types(Session& session, const std::string& party,
                        std::span<LedgerEntry> entries) {
  std::set<OrderId> all;
  std::set<OrderId> in_own_slot;
  std::set<OrderId> of_legs;
  const Slot own_slot = slot_of(party);
  for (const LedgerEntry& entry : entries) {
    all.insert(entry.key.order_id);
    if (slot_of(entry.key.order_id) == own_slot) in_own_slot.insert(entry.key.order_id);
    if (entry.leg) of_legs.insert(entry.key.order_id);
  }
  OrderLabels labels;
  label_from_documents(session, kOrders, in_own_slot, labels);
  label_from_stubs(session, of_legs, labels);
  label_from_documents(session, kCopies, all, labels);
  for (LedgerEntry& entry : entries) {
    const auto found = labels.find(entry.key.order_id);
    if (found == labels.end()) {
      throw MalformedBytes(fmt::format("a ledger has order {}, which is missing or cannot be read",
                                       entry.key.order_id));
    }
    entry.ref = found->second.ref;
    entry.type = found->second.type;
  }
}

}  // namespace orderbase::sharded
