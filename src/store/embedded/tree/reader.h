#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "store/embedded/table/tables.h"
#include "store/embedded/tree/category.h"
#include "store/embedded/tree/node.h"
#include "store/embedded/tree/summary.h"
#include "store/queries.h"

namespace orderbase::embedded {

// Reads the nodes and overflow summaries below a root. Throws kv::Failure or MalformedBytes.
class Subtrees {
 public:
  Subtrees(const TablesView& tables, std::string_view tree) : tables_(tables), tree_(tree) {}

  // Throws if the node is missing, or so deep that the tree must have a cycle.
  Node load(const Child& child, std::size_t depth) const;
  std::string overflow_of(const Child& child) const;
  // The exact aggregates of some subtrees and entries together, with no catch-all. Returns nothing
  // if a child has no summary.
  std::optional<std::string> aggregates_of(std::span<const Child> children,
                                           std::span<const Entry> entries = {}) const;

 private:
  const TablesView& tables_;
  std::string tree_;  // its name
};

// Selects entries of one section.
struct EntryQuery {
  Section section = Section::kList;
  std::optional<EntryKey> from;  // inclusive
  std::optional<EntryKey> to;    // exclusive
  CategoryFilter categories;
  // An optional extra test. Summaries cannot answer it, so every candidate entry is read.
  std::function<bool(const Entry&)> wants_entry;

  // These narrow the query to a time range, or to what follows a key in a direction.
  void restrict_to(const TimeRange& range);
  void start_after(EntryKey key, Direction direction);
};

// Whether the caller needs aggregates for each symbol, which may mean reading overflow summaries.
enum class SymbolDetail : std::uint8_t { kEachSymbol, kCatchAllIsEnough };

// Reads one tree. Throws kv::Failure or MalformedBytes. A visitor's argument is valid only
// during its call.
class TreeReader {
 public:
  TreeReader(const TablesView& tables, std::string_view root_key);
  TreeReader(const TablesView& tables, std::string_view root_key, std::string root);

  const Node& root() const { return root_; }
  const Subtrees& subtrees() const { return subtrees_; }

  // Visits aggregates that together cover the query's entries. A category may come many times.
  void aggregate(const EntryQuery& query, SymbolDetail symbol_detail,
                 const std::function<void(const Aggregate&)>& visit) const;
  std::uint64_t count(const EntryQuery& query) const;
  // Visits the entries after the first `skip`, for as long as the visitor returns true.
  void scan(const EntryQuery& query, Direction direction, std::uint64_t skip,
            const std::function<bool(const Entry&)>& visit) const;

 private:
  Subtrees subtrees_;
  Node root_;
};

}  // namespace orderbase::embedded
