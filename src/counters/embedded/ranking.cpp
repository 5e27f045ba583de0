#include "counters/embedded/ranking.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "counters/records.h"

namespace orderbase::counters::embedded {
namespace {

std::string values_prefix(std::string_view field) {
  return std::string("v").append(field).append(1, '\0');
}

// The lowest string above all those with this prefix, which must end in a zero byte.
std::string past(std::string_view prefix) {
  return std::string(prefix.substr(0, prefix.size() - 1)).append(1, '\1');
}

// The prefix that all entries with the same field and value share.
std::string_view tie_of(std::string_view entry) {
  return entry.substr(0, entry.rfind('\0') + 1);
}

std::string_view member_of(std::string_view entry) {
  return entry.substr(entry.starts_with('m') ? 1 : tie_of(entry).size());
}

}  // namespace

std::string member_entry(std::string_view member) {
  return std::string("m").append(member);
}

std::string holder_entry(std::string_view field, std::string_view member) {
  return std::string("h").append(field).append(1, '\0').append(member);
}

std::string value_entry(std::string_view field, const FieldValue& value, std::string_view member) {
  return values_prefix(field).append(encode_value(value)).append(1, '\0').append(member);
}

Ranking::Ranking(RankedSet& index, std::uint64_t members, Sorting sorting)
    : index_(&index), members_(members), sorting_(std::move(sorting)) {
  if (sorting_.by.empty()) return;
  const std::string prefix = values_prefix(sorting_.by);
  first_value_ = index.below(prefix);
  holders_ = index.below(past(prefix)) - first_value_;
}

std::vector<MemberRank> Ranking::page(std::uint64_t offset, std::size_t limit) {
  if (offset >= members_) return {};
  const std::size_t count = std::min<std::uint64_t>(limit, members_ - offset);
  if (sorting_.by.empty()) return by_name(offset, count);
  std::vector<MemberRank> ranks;
  if (offset < holders_)
    ranks = by_value(offset, std::min<std::uint64_t>(count, holders_ - offset));
  if (ranks.size() == count) return ranks;
  for (const std::string_view member :
       lacking(offset + ranks.size() - holders_, count - ranks.size())) {
    ranks.push_back({member, holders_ + 1});
  }
  return ranks;
}

std::uint64_t Ranking::rank_of(std::string_view member, const Fields& fields) {
  if (sorting_.by.empty()) {
    const std::uint64_t before = index_->below(member_entry(member)) - index_->below("m");
    return sorting_.descending ? members_ - before : before + 1;
  }
  const auto own = fields.find(sorting_.by);
  if (own == fields.end()) return holders_ + 1;
  return ahead_of(value_entry(own->first, own->second, "")) + 1;
}

std::vector<MemberRank> Ranking::by_name(std::uint64_t offset, std::size_t count) {
  const std::uint64_t first = sorting_.descending ? members_ - offset - count : offset;
  std::vector<std::string_view> entries = index_->slice(index_->below("m") + first, count);
  if (sorting_.descending) std::ranges::reverse(entries);
  std::vector<MemberRank> ranks;
  ranks.reserve(count);
  for (const std::string_view entry : entries) ranks.push_back({member_of(entry), ++offset});
  return ranks;
}

// Reading the index backwards gives the values in the right order, but reverses ties.
std::vector<MemberRank> Ranking::by_value(std::uint64_t offset, std::size_t count) {
  const bool descending = sorting_.descending;
  std::vector<std::string_view> entries =
      index_->slice(first_value_ + (descending ? holders_ - offset - count : offset), count);
  if (descending) std::ranges::reverse(entries);

  std::vector<MemberRank> ranks;
  for (auto first = entries.begin(); first != entries.end();) {
    const std::string_view tie = tie_of(*first);
    const auto end = std::find_if(first, entries.end(),
                                  [tie](std::string_view entry) { return tie_of(entry) != tie; });
    const std::uint64_t position = offset + ranks.size();
    const std::uint64_t ahead = first == entries.begin() ? ahead_of(tie) : position;
    const bool may_be_cut = first == entries.begin() || end == entries.end();
    if (descending && may_be_cut) {
      std::ranges::copy(index_->slice(index_->below(tie) + position - ahead, end - first), first);
    } else if (descending) {
      std::reverse(first, end);
    }
    for (; first != end; ++first) ranks.push_back({member_of(*first), ahead + 1});
  }
  return ranks;
}

// Returns the members that lack the field, which no entries list. A binary search over the holders
// finds the next one, and comparing members with holders from there finds those near it.
std::vector<std::string_view> Ranking::lacking(std::uint64_t offset, std::size_t count) {
  constexpr std::size_t kLeastWindow = 64;
  const std::uint64_t first_member = index_->below("m");
  const std::uint64_t first_holder = index_->below(holder_entry(sorting_.by, ""));
  std::vector<std::string_view> found;
  std::uint64_t passed = 0;  // the holders before the one that is wanted
  while (found.size() < count) {
    const std::uint64_t wanted = offset + found.size();
    for (std::uint64_t most = holders_; passed < most;) {
      const std::uint64_t middle = std::midpoint(passed, most);
      const std::string_view name = member_of(index_->slice(first_holder + middle, 1).at(0));
      if (index_->below(member_entry(name)) - first_member - middle <= wanted) {
        passed = middle + 1;
      } else {
        most = middle;
      }
    }
    const std::size_t window = std::min<std::uint64_t>(std::max(kLeastWindow, count - found.size()),
                                                       members_ - wanted - passed);
    const auto holders =
        index_->slice(first_holder + passed, std::min<std::uint64_t>(window, holders_ - passed));
    auto holder = holders.begin();
    for (const std::string_view entry : index_->slice(first_member + wanted + passed, window)) {
      if (holder != holders.end() && member_of(*holder) == member_of(entry)) {
        ++holder;
      } else if (found.size() < count) {
        found.push_back(member_of(entry));
      }
    }
    if (offset + found.size() == wanted) throw MalformedBytes("a board's index is inconsistent");
  }
  return found;
}

std::uint64_t Ranking::ahead_of(std::string_view tie) {
  if (!sorting_.descending) return index_->below(tie) - first_value_;
  return first_value_ + holders_ - index_->below(past(tie));
}

}  // namespace orderbase::counters::embedded
