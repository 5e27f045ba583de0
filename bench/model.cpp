#include "model.h"

#include <algorithm>
#include <array>
#include <map>

#include "columns.h"

namespace orderbase::bench {

void Model::add(const CreateOrder& order) {
  notes_.push_back({.buyer = intern(order.buyer),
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
  for (const Note& note : notes_) {
    if (note.seller == party && note.symbol == symbol) sum += note.settled;
    if (note.buyer == party && note.symbol == symbol) sum -= note.settled;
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
  for (const Note& note : notes_) {
    if (note.created_at < report.from || note.created_at >= report.to) continue;
    Sums& sums =
        groups[{by_day ? std::to_string(note.created_at / kDay * kDay) : texts_[note.seller],
                texts_[note.symbol]}];
    sums = {sums.count + 1, sums.amount + note.amount, sums.settled + note.settled};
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
    const Note& note = notes_[index];
    ++counts[{note.type, note.symbol, note.status}];
  }
  if (counts.empty()) return {};
  const auto [type, symbol, status] =
      std::ranges::max_element(counts, {}, &decltype(counts)::value_type::second)->first;
  return {texts_[type], texts_[symbol], texts_[status]};
}

std::vector<std::uint64_t> Model::members(const List& list) const {
  const auto side = list.role == Role::kBuyer ? &Note::buyer : &Note::seller;
  const Name party = find(list.party);
  const Filter filter = list.filter.value_or(Filter());
  const std::array wanted{find(filter.type), find(filter.symbol), find(filter.status)};
  std::vector<std::uint64_t> indexes;
  for (std::uint64_t index = notes_.size(); index-- > 0;) {
    const Note& note = notes_[index];
    if (note.*side != party) continue;
    if (!list.filter || std::array{note.type, note.symbol, note.status} == wanted) {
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
