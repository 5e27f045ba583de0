#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "counters/embedded/ranked_set.h"
#include "counters/queries.h"

// A board's index is one ranked set with three kinds of entry. The scripts in redis/lua keep the
// same entries in a sorted set, and read them in the same way.
namespace orderbase::counters::embedded {

std::string member_entry(std::string_view member);
// These entries list the members that have a field, by name, and so reveal those that lack it.
std::string holder_entry(std::string_view field, std::string_view member);
std::string value_entry(std::string_view field, const FieldValue& value, std::string_view member);

struct MemberRank {
  std::string_view member;
  std::uint64_t rank;
};

// A board in one sort order. The views that it returns stay valid as long as the set.
class Ranking {
 public:
  Ranking(RankedSet& index, std::uint64_t members, Sorting sorting);

  std::vector<MemberRank> page(std::uint64_t offset, std::size_t limit);
  std::uint64_t rank_of(std::string_view member, const Fields& fields);

 private:
  std::vector<MemberRank> by_name(std::uint64_t offset, std::size_t count);
  std::vector<MemberRank> by_value(std::uint64_t offset, std::size_t count);
  std::vector<std::string_view> lacking(std::uint64_t offset, std::size_t count);
  std::uint64_t ahead_of(std::string_view tie);

  RankedSet* index_;
  std::uint64_t members_;
  Sorting sorting_;
  std::uint64_t first_value_ = 0;  // the position of the field's first value entry
  std::uint64_t holders_ = 0;      // the number of members that have the field
};

}  // namespace orderbase::counters::embedded
