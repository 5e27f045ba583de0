#include <algorithm>

#include <fmt/core.h>

#include "store/sharded/tables/tables.h"
#include "store/sharded/verify/verify.h"

namespace orderbase::sharded {
namespace {

std::string_view what_is_in(const Table& table) {
  if (&table == &kOrders) return "order";
  if (&table == &kCopies || &table == &kStubs || &table == &kRelay) return "copy";
  if (&table == &kDue) return "expiry";
  if (&table == &kHolds) return "hold";
  if (&table == &kTags) return "tag";
  if (&table == &kLists) return "list entry";
  if (&table == &kLedger) return "ledger entry";
  return &table == &kRefs || &table == &kRefLookup ? "ref" : "summary";
}

}  // namespace

void CheckContext::note(const Table& table, const Key& key, std::string_view problem,
                        bool is_repaired) {
  ++report.differences;
  report.repaired += is_repaired ? 1 : 0;
  if (report.examples.size() == VerifyReport::kMaxExamples) return;
  Difference& example = report.examples.emplace_back(Difference{
      .what = std::string(what_is_in(table)),
      .description = fmt::format("{} {} {}", table.name, describe_key(table, key), problem)});
  for (std::size_t i = 0; i < key.size(); ++i) {
    if (table.columns[i].name == "party") example.party = text_in(key[i]);
  }
}

void CheckContext::add_to_totals(const Order& order) {
  auto total = std::ranges::lower_bound(report.totals, order.symbol, {}, &SymbolTotal::symbol);
  if (total == report.totals.end() || total->symbol != order.symbol)
    total = report.totals.insert(total, {.symbol = order.symbol});
  ++total->orders;
  total->amount += order.amount;
  total->settled += order.settled();
}

Range CheckContext::range_after(Key prefix, const Key& after) const {
  if (!party) return {std::move(prefix), excluding(after)};
  return {std::move(prefix), after.empty() ? Bound{{*party}} : excluding(after), {{*party}}};
}

Rows read_order_keys(CheckContext& context, Shard shard, const Table& table, const Key& after,
                     std::size_t limit) {
  Rows rows = context.shards.read(shard, ReadMode::kLatest, [&](Session& session) {
    return session.read(Scan{
        .table = &table, .range = {.from = excluding(after)}, .limit = limit, .max_text_bytes = 0});
  });
  context.rows_read += rows.size();
  return rows;
}

std::vector<OrderId> ids_to_check(const CheckContext& context, const Rows& rows) {
  std::vector<OrderId> ids;
  for (const Row& row : rows) {
    if (!context.party || context.party == text_in(row[OrderCell::kBuyer]) ||
        context.party == text_in(row[OrderCell::kSeller]))
      ids.push_back(number_in(row[OrderCell::kId]));
  }
  return ids;
}

}  // namespace orderbase::sharded
