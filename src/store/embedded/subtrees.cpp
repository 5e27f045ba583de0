#include "store/embedded/subtrees.h"

#include "store/embedded/summary.h"

namespace orderbase::embedded {

Node Subtrees::load(const Child& child, std::size_t depth) const {
  constexpr std::size_t kMaxDepth = 64;
  if (depth > kMaxDepth) throw MalformedBytes("a party's tree has a cycle");
  std::string bytes = tables_.read(Table::kParties, node_key(party_, child.node_id));
  if (bytes.empty()) throw MalformedBytes("a node of a party's tree is missing");
  return Node::decode(std::move(bytes));
}

std::string Subtrees::annex_of(const Child& child) const {
  if (!child.has_annex()) return "";
  std::string annex = tables_.read(Table::kParties, annex_key(party_, child.node_id));
  if (annex.empty()) throw MalformedBytes("the annex of a summary is missing");
  return annex;
}

std::optional<std::string> Subtrees::tallies_of(std::span<const Child> children,
                                                std::span<const Entry> entries) const {
  std::string tallies;
  for (const Child& child : children) {
    if (!child.summary) return std::nullopt;
    tallies.append(without_pools(*child.summary)).append(annex_of(child));
  }
  return add_up(tallies, entries);
}

}  // namespace orderbase::embedded
