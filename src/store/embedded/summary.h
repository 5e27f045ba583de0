#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/decimal.h"
#include "store/embedded/tree_node.h"

// A summary stands for a subtree: for each kind of entry in it, how many there are and what their
// amounts sum to. Totals, page jumps and balances read summaries in place of entries.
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
void for_each_tally(std::string_view summary, Visitor visit) {
  for (ByteReader in(summary); !in.at_end();) visit(read_tally(in));
}

// The summary of some subtrees and entries together: none if one of the subtrees has none, or if
// it would be larger than `max_bytes`. Equal contents give equal bytes.
std::optional<std::string> summarize(std::span<const Child> children,
                                     std::span<const Entry> entries, std::size_t max_bytes);

}  // namespace orderbase::embedded
