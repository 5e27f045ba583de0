#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "store/embedded/kind.h"
#include "store/embedded/subtrees.h"
#include "store/embedded/summary.h"
#include "store/embedded/tables.h"
#include "store/embedded/tree_node.h"
#include "store/queries.h"

namespace orderbase::embedded {

// Some of the entries of one section.
struct Selection {
  Section section = Section::kList;
  std::optional<EntryKey> from;  // inclusive
  std::optional<EntryKey> to;    // exclusive
  KindFilter kinds;
  // A further test, if given. Summaries cannot answer it, so every candidate is read.
  std::function<bool(const Entry&)> wants_entry;

  // Narrows it to a range of time, or to what follows a key when reading in a direction.
  void restrict_to(const TimeRange& range);
  void start_after(EntryKey key, Direction direction);
};

// Whether a reader of tallies must tell their symbols apart, or can do with a pool.
enum class Pools : std::uint8_t { kBySymbol, kAllowed };

// Reads one party's tree. Throws kv::Failure or MalformedBytes. What a visitor is given is valid
// during its call.
class TreeReader {
 public:
  TreeReader(const TablesView& tables, std::string_view party);
  TreeReader(const TablesView& tables, std::string_view party, std::string root);

  const Node& root() const { return root_; }
  const Subtrees& subtrees() const { return subtrees_; }

  // Visits tallies that add up to the selection. One kind may come many times.
  void tally(const Selection& selection, Pools pools,
             const std::function<void(const Tally&)>& visit) const;
  std::uint64_t count(const Selection& selection) const;
  // Visits the entries after the first `skip`, for as long as the visitor returns true.
  void scan(const Selection& selection, Direction direction, std::uint64_t skip,
            const std::function<bool(const Entry&)>& visit) const;

 private:
  Subtrees subtrees_;
  Node root_;
};

}  // namespace orderbase::embedded
