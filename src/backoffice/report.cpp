// Sorts and limits a report's groups.

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "backoffice/grouping.h"
#include "backoffice/snapshot.h"
#include "backoffice/top_n.h"

namespace orderbase::backoffice {
namespace {

// Of a row on its way to a reply, beside its names.
constexpr std::size_t kBytesPerRow = 160;

struct Ranked {
  Decimal measure;
  std::string key;
  std::string aggregate;
};

Decimal measure_of(const Aggregate& aggregate, std::optional<Measure> sort) {
  if (!sort) return {};
  if (sort == Measure::kCount) return Decimal(aggregate.count);
  return (sort == Measure::kAmount ? aggregate.amount : aggregate.settled).value();
}

ReportRow row_of(const Ranked& group, const ReportQuery& query) {
  Aggregate aggregate;
  aggregate.add(group.aggregate, Sign::kPlus);
  ReportRow row = row_named_by(group.key, query);
  row.count = aggregate.count;
  row.amount = aggregate.amount.value();
  row.settled = aggregate.settled.value();
  row.quantity = aggregate.quantity.value();
  return row;
}

}  // namespace

std::uint64_t count_matches(const Snapshot& snapshot, const Filter& filter) {
  std::uint64_t count = 0;
  visit_groups(snapshot, {.filter = filter},
               [&](const std::string& /*key*/, const Aggregate& aggregate) {
                 count += aggregate.count;
                 return true;
               });
  return count;
}

Result<std::vector<ReportRow>> make_report(const Snapshot& snapshot, const ReportQuery& query) {
  const auto precedes = [&query](const Ranked& left, const Ranked& right) {
    if (!query.sort) return query.ascending ? left.key < right.key : right.key < left.key;
    if (left.measure == right.measure) return left.key < right.key;
    return query.ascending == (left.measure < right.measure);
  };
  const std::size_t most = std::min(kMaxReportRows, snapshot.memory_bytes / kBytesPerRow);
  const std::size_t wanted = std::min(query.limit.value_or(most + 1), most + 1);
  const bool comes_sorted = !query.sort && query.ascending;
  using Ranking = TopN<Ranked, decltype(precedes)>;
  std::map<std::string, Ranking, std::less<>> rankings;  // by symbol, or one for all
  std::size_t kept = 0;
  Ranked group;
  visit_groups(snapshot, query, [&](const std::string& key, const Aggregate& aggregate) {
    const std::string_view symbol = query.ranks_amounts() ? symbol_in(key, query) : "";
    auto found = rankings.find(symbol);
    if (found == rankings.end()) found = rankings.emplace(symbol, Ranking(wanted, precedes)).first;
    Ranking& top = found->second;
    group.measure = measure_of(aggregate, query.sort);
    group.key = key;
    if (top.size() < wanted) ++kept;
    if (top.would_take(group)) top.take({group.measure, key, aggregate.encoded()});
    const bool has_all_wanted = comes_sorted && kept == wanted;
    return kept <= most && !has_all_wanted;
  });
  if (kept > most) {
    return Error{ErrorCode::kTooLarge,
                 fmt::format("the report has more than {} rows; give a limit, a symbol, a shorter "
                             "time or fewer keys",
                             most),
                 "group_by"};
  }
  std::vector<ReportRow> rows;
  rows.reserve(kept);
  for (auto& [symbol, top] : rankings) {
    for (const Ranked& ranked : std::move(top).sorted()) rows.push_back(row_of(ranked, query));
  }
  return rows;
}

}  // namespace orderbase::backoffice
