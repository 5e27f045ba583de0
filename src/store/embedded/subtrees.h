#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "store/embedded/tables.h"
#include "store/embedded/tree_node.h"

namespace orderbase::embedded {

// Reads what lies below the root of a party's tree. Throws kv::Failure or MalformedBytes.
class Subtrees {
 public:
  Subtrees(const TablesView& tables, std::string_view party) : tables_(tables), party_(party) {}

  // A missing node is damage, as is a depth that only a cycle reaches.
  Node load(const Child& child, std::size_t depth) const;
  std::string annex_of(const Child& child) const;
  // Of some subtrees and entries together, added up and with no pools. None if a summary is
  // missing.
  std::optional<std::string> tallies_of(std::span<const Child> children,
                                        std::span<const Entry> entries = {}) const;

 private:
  const TablesView& tables_;
  std::string_view party_;
};

}  // namespace orderbase::embedded
