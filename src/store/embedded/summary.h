#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/decimal.h"
#include "store/embedded/tree_node.h"

// A summary stands for a subtree: for each kind of entry in it, how many there are and what their
// amounts sum to. Totals, page jumps and balances read summaries in place of entries.
//
// A summary names only a few symbols, and counts the others in pools. Their own tallies are in an
// annex, under a key of its own, so a party's rare symbols cost nothing to those who ask for none.
namespace orderbase::embedded {

struct Tally {
  std::string_view kind;
  std::int64_t count = 0;  // negative for removals
  Decimal sum;
};

Tally tally_of(const Entry& entry);

inline Tally read_tally(ByteReader& in) {
  return {in.sized(), in.signed_varint(), Decimal::decode(in)};  // evaluated from left to right
}

template <typename Visitor>
void for_each_tally(std::string_view tallies, Visitor visit) {
  for (ByteReader in(tallies); !in.at_end();) visit(read_tally(in));
}

// One tally for each kind, in order, and none that counts nothing. Equal contents give equal bytes.
std::string add_up(std::string_view tallies, std::span<const Entry> entries = {});
// The same, for two that have been added up.
std::string merged(std::string_view one, std::string_view other);
std::string without_pools(std::string_view summary);

// Tokens in order, which view the tallies that they are from.
using Symbols = std::vector<std::string_view>;

Symbols symbols_in(std::string_view summary);
Symbols commonest_symbols(std::string_view tallies, std::size_t most);

struct Division {
  std::string summary;
  std::string annex;
};

// Of tallies that have been added up.
Division divide(std::string_view tallies, const Symbols& named);

}  // namespace orderbase::embedded
