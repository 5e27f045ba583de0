#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/embedded/options.h"
#include "store/embedded/table/tables.h"
#include "store/embedded/tree/node.h"

namespace orderbase::embedded {

// Changes the trees. Only the thread that changes the tables may use it.
class TreeWriter {
 public:
  TreeWriter(Tables& tables, TreeShape shape, std::uint64_t next_node_id);

  std::uint64_t next_node_id() const { return next_node_id_; }

  // Appends a run to the root under the key `root`, and consolidates it now and then. A damaged
  // tree still takes the run, so that orders need not wait for a rebuild.
  void add(const std::string& root, std::string_view run);

 private:
  // A node that has been encoded but not stored.
  struct BuiltNode {
    std::string bytes;
    Child child;                            // has no id or summary yet
    std::optional<std::string> aggregates;  // set only after a split
  };

  bool should_inspect_root(IndexMemtable::KeyStats root);
  void consolidate_root_if_due(const std::string& root);
  std::vector<BuiltNode> consolidate(std::string_view tree, Node node, std::size_t depth);
  std::vector<Child> push_down(std::string_view tree, Child child, std::span<const Entry> entries,
                               std::size_t depth);
  void erase_subtree(std::string_view tree, const Child& child, std::size_t depth);
  void erase_node(std::string_view tree, const Child& child);
  std::vector<BuiltNode> build_leaves(std::span<const Entry> entries) const;
  std::vector<BuiltNode> build_inner_nodes(std::string_view tree,
                                           std::span<const Child> children) const;
  std::vector<Child> store(std::string_view tree, std::vector<BuiltNode> built);
  void summarize(std::string_view tree, Child& child, const std::optional<std::string>& aggregates);
  void add_to_summary(std::string_view tree, Child& child, std::span<const Entry> entries);
  std::size_t room_in(std::size_t children_bytes) const;

  Tables& tables_;
  TreeShape shape_;
  std::uint64_t next_node_id_;
  std::minstd_rand random_;
  std::uint64_t failed_consolidations_ = 0;
};

}  // namespace orderbase::embedded
