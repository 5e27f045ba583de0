#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/embedded/open.h"
#include "store/embedded/tables.h"
#include "store/embedded/tree_node.h"

namespace orderbase::embedded {

// Changes the parties' trees. For the thread that changes the tables.
class TreeWriter {
 public:
  TreeWriter(Tables& tables, TreeShape shape, std::uint64_t next_node_id);

  std::uint64_t next_node_id() const { return next_node_id_; }

  // Appends a run to the tree under `root`, and now and then folds it. A tree that turns out to
  // be damaged still takes the run: orders must not wait for a rebuild.
  void add(std::string_view party, const std::string& root, std::string_view run);

 private:
  // A node that has been built.
  struct Piece {
    std::string bytes;
    Child child;                         // as yet without an id or a summary
    std::optional<std::string> tallies;  // only where a node has become several
  };

  bool is_worth_a_look(Tail::Holding root);
  void fold_root_if_due(std::string_view party, const std::string& root);
  std::vector<Piece> fold(std::string_view party, Node node, std::size_t depth);
  std::vector<Child> push_down(std::string_view party, Child child, std::span<const Entry> entries,
                               std::size_t depth);
  std::vector<Piece> build_leaves(std::span<const Entry> entries) const;
  std::vector<Piece> build_inner_nodes(std::string_view party,
                                       std::span<const Child> children) const;
  std::vector<Child> store(std::string_view party, std::vector<Piece> pieces);
  void summarize(std::string_view party, Child& child, const std::optional<std::string>& tallies);
  void add_to_summary(std::string_view party, Child& child, std::span<const Entry> entries);
  std::size_t room_in(std::size_t folded_bytes) const;

  Tables& tables_;
  TreeShape shape_;
  std::uint64_t next_node_id_;
  std::minstd_rand dice_;
  std::uint64_t failed_folds_ = 0;
};

}  // namespace orderbase::embedded
