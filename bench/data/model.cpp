#include "data/model.h"

#include <algorithm>
#include <array>
#include <map>

#include "data/columns.h"

namespace orderbase::bench {

void Model::add(const CreateOrder& order) {
  entries_.push_back({.buyer = intern(order.buyer),
                      .seller = intern(order.seller),
                      .type = intern(type_of(order)),
                      .symbol = intern(order.symbol),
                      .status = intern(status_of(order)),
                      .created_at = order.created_at.value(),
                      .amount = order.amount,
                      .settled = settled_by(order)});
}

std::vector<std::uint64_t> Model::page(const Page& page) const {
  const std::vector<std::uint64_t> all = members(page.list);
  std::vector<std::uint64_t> indexes;
  const std::uint64_t end = std::min(page.number * kPageSize, all.size());
  for (std::uint64_t at = (page.number - 1) * kPageSize; at < end; ++at) indexes.push_back(all[at]);
  return indexes;
}

std::uint64_t Model::total(const List& list) const {
  return members(list).size();
}

Decimal Model::balance(const BalanceOf& account) const {
  const Name party = find(account.party);
  const Name symbol = find(account.symbol);
  Decimal sum;
  for (const Entry& entry : entries_) {
    if (entry.seller == party && entry.symbol == symbol) sum += entry.settled;
    if (entry.buyer == party && entry.symbol == symbol) sum -= entry.settled;
  }
  return sum;
}

Answer Model::report(const Report& report) const {
  constexpr Timestamp kDay = 86'400'000;
  constexpr std::size_t kTop = 10;
  struct Sums {
    std::uint64_t count = 0;
    Decimal amount;
    Decimal settled;
  };
  using Key = std::pair<std::string, std::string>;
  const bool by_day = report.kind == ReportKind::kByDay;
  std::map<Key, Sums> groups;
  for (const Entry& entry : entries_) {
    if (entry.created_at < report.from || entry.created_at >= report.to) continue;
    Sums& sums =
        groups[{by_day ? std::to_string(entry.created_at / kDay * kDay) : texts_[entry.seller],
                texts_[entry.symbol]}];
    sums = {sums.count + 1, sums.amount + entry.amount, sums.settled + entry.settled};
  }
  std::vector<std::pair<Key, Sums>> sorted(groups.begin(), groups.end());
  if (!by_day) {
    std::ranges::stable_sort(sorted, std::greater<>(),
                             [](const auto& group) { return group.second.settled; });
    std::ranges::stable_sort(sorted, {}, [](const auto& group) { return group.first.second; });
    std::map<std::string, std::size_t> ranked;
    std::erase_if(sorted, [&](const auto& group) { return ++ranked[group.first.second] > kTop; });
  }
  Answer rows;
  for (const auto& [key, sums] : sorted) {
    rows.push_back({key.first, key.second, std::to_string(sums.count), sums.amount.to_string(),
                    sums.settled.to_string()});
  }
  return rows;
}

Filter Model::commonest_filter(const std::string& seller) const {
  std::map<std::array<Name, 3>, std::uint64_t> counts;
  for (const std::uint64_t index : members({Role::kSeller, seller})) {
    const Entry& entry = entries_[index];
    ++counts[{entry.type, entry.symbol, entry.status}];
  }
  if (counts.empty()) return {};
  const auto [type, symbol, status] =
      std::ranges::max_element(counts, {}, &decltype(counts)::value_type::second)->first;
  return {texts_[type], texts_[symbol], texts_[status]};
}

std::vector<std::uint64_t> Model::members(const List& list) const {
  const auto side = list.role == Role::kBuyer ? &Entry::buyer : &Entry::seller;
  const Name party = find(list.party);
  const Filter filter = list.filter.value_or(Filter());
  const std::array wanted{find(filter.type), find(filter.symbol), find(filter.status)};
  std::vector<std::uint64_t> indexes;
  for (std::uint64_t index = entries_.size(); index-- > 0;) {
    const Entry& entry = entries_[index];
    if (entry.*side != party) continue;
    if (!list.filter || std::array{entry.type, entry.symbol, entry.status} == wanted) {
      indexes.push_back(index);
    }
  }
  return indexes;
}

Model::Name Model::intern(const std::string& text) {
  const auto [found, is_new] = names_.try_emplace(text, static_cast<Name>(texts_.size()));
  if (is_new) texts_.push_back(text);
  return found->second;
}

Model::Name Model::find(const std::string& text) const {
  const auto found = names_.find(text);
  return found == names_.end() ? static_cast<Name>(texts_.size()) : found->second;
}

}  // namespace orderbase::bench
