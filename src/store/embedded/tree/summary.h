#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/decimal.h"
#include "store/embedded/tree/node.h"

// A summary holds one aggregate for each category in a subtree. Totals, page jumps and balances
// read summaries instead of entries.
//
// A summary names only a few symbols, and counts the others under catch-all categories. Their exact
// aggregates are in an overflow summary, under a key of its own, so rare symbols cost nothing to a
// query that does not ask for them.
namespace orderbase::embedded {

// The number of entries in one category, and the sum of their amounts.
struct Aggregate {
  std::string_view category;
  std::int64_t count = 0;  // negative for removals
  Decimal sum;
};

Aggregate aggregate_of(const Entry& entry);

inline Aggregate read_aggregate(ByteReader& in) {
  return {in.sized(), in.signed_varint(), Decimal::decode(in)};  // evaluated from left to right
}

template <typename Visitor>
void for_each_aggregate(std::string_view aggregates, Visitor visit) {
  for (ByteReader in(aggregates); !in.at_end();) visit(read_aggregate(in));
}

// Returns one aggregate for each category, sorted, without those whose count and sum are zero.
// Equal contents give equal bytes.
std::string add_up(std::string_view aggregates, std::span<const Entry> entries = {});
// The same for two results of add_up(), in one pass.
std::string merged(std::string_view one, std::string_view other);
std::string without_catch_alls(std::string_view summary);

// Sorted tokens, which point into the aggregates that they came from.
using Symbols = std::vector<std::string_view>;

Symbols symbols_in(std::string_view summary);
Symbols commonest_symbols(std::string_view aggregates, std::size_t most);

struct SplitSummary {
  std::string summary;
  std::string overflow;
};

// Splits a result of add_up() into a summary of the `named` symbols, and its overflow.
SplitSummary split_summary(std::string_view aggregates, const Symbols& named);

}  // namespace orderbase::embedded
