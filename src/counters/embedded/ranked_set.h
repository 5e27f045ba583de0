#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "counters/embedded/state.h"

// A sorted set of byte strings with access by position. It is a B+ tree, stored as records, whose
// inner nodes count the entries under each child.
namespace orderbase::counters::embedded {

using NodeId = std::uint64_t;

// Reads the set. It caches nodes, so it must not outlive the state's lock.
class RankedSet {
 public:
  RankedSet(const State& state, Id board) : state_(&state), board_(board) {}

  // How many entries sort before `bound`.
  std::uint64_t below(std::string_view bound);
  // Returns up to `count` entries from position `first`. They stay valid as long as this object.
  std::vector<std::string_view> slice(std::uint64_t first, std::size_t count);

 private:
  std::string_view node(NodeId id);
  void collect(NodeId id, std::uint64_t skip, std::size_t count,
               std::vector<std::string_view>& entries);

  const State* state_;
  Id board_;
  std::map<NodeId, std::string> nodes_;
};

// A node is split when it is full, and removed when it is empty. Nodes are never merged.
class RankedSetWriter {
 public:
  RankedSetWriter(State& state, Id board, NodeId next_node, std::size_t leaf_bytes)
      : state_(&state), board_(board), next_node_(next_node), leaf_bytes_(leaf_bytes) {}

  NodeId next_node() const { return next_node_; }

  void insert(std::string_view entry);  // must be absent
  void erase(std::string_view entry);   // must be present

 private:
  // The upper half of a node that was split.
  struct Sibling {
    std::string first;
    NodeId id;
    std::uint64_t count;
  };

  std::optional<Sibling> insert_under(std::string& node, std::string_view entry);
  std::optional<Sibling> split_if_full(std::string& node);
  void erase_under(std::string& node, std::string_view entry);
  NodeId add_node(std::string node);

  State* state_;
  Id board_;
  NodeId next_node_;
  std::size_t leaf_bytes_;
};

}  // namespace orderbase::counters::embedded
