#pragma once

#include <algorithm>
#include <functional>

#include <gtest/gtest.h>

#include "kv/database.h"
#include "kv/local_writer.h"
#include "store/embedded/folder/identity.h"
#include "store/embedded/keys.h"
#include "store/embedded/tree/node.h"
#include "store/embedded/tree/summary.h"
#include "store/model/audit.h"

namespace orderbase::embedded {

// Reads and writes the index of a closed store directly.
class TableEditor {
 public:
  explicit TableEditor(const std::filesystem::path& folder)
      : db_(must(kv::Database::open({.folder = folder}))) {}

  std::string read(Table table, const std::string& key) {
    return db_->get(family(table), key).value();
  }

  bool has(Table table, const std::string& key) { return db_->get(family(table), key).has_value(); }

  // An empty value erases the key.
  void write(Table table, const std::string& key, std::string_view value) {
    std::vector<kv::SortedFile> files;
    kv::SortedFile& file = files.emplace_back(db_->local().new_sorted_file(family(table)));
    value.empty() ? file.erase(key) : file.put(key, value);
    db_->local().ingest(std::move(files));
  }

  std::string key_of_ref(const Order& order) {
    return ref_key(must(load_identity(*db_)).ref_seed, order.ref.value(), order.buyer,
                   order.seller);
  }

  using Edit = std::function<void(std::vector<Entry>&)>;

  // These change the entries of a tree that has few enough for its root to hold them all.
  void edit_entries(const std::string& party, const Edit& edit) {
    edit_root(root_key(party), edit);
  }
  void edit_root(const std::string& key, const Edit& edit) {
    const Node root = node(key);
    ASSERT_TRUE(root.is_leaf());
    std::vector<Entry> entries = root.live_entries();
    edit(entries);
    std::string bytes;
    append_run(bytes, entries);
    write(Table::kParties, key, bytes);
  }

  // Makes the root's summary of its first child count one entry too many.
  void inflate_summary(const std::string& party) {
    Node root = node(root_key(party));
    std::string& summary = root.children.at(0).summary.value();
    std::string inflated;
    ByteWriter out(inflated);
    for_each_aggregate(summary, [&](const Aggregate& aggregate) {
      const int extra = inflated.empty() ? 1 : 0;
      out.sized(aggregate.category);
      out.signed_varint(aggregate.count + extra);
      aggregate.sum.encode(out);
    });
    summary = inflated;
    std::string bytes = encode_children(root.children);
    append_run(bytes, root.entries);
    write(Table::kParties, root_key(party), bytes);
  }

  std::string key_of_last_overflow(const std::string& party) {
    return overflow_key(party, node(root_key(party)).children.back().node_id);
  }

  std::string key_of_first_leaf(const std::string& party) {
    std::string key = root_key(party);
    while (!node(key).is_leaf()) key = node_key(party, node(key).children.front().node_id);
    return key;
  }

  // How many nodes the tree with this name has below its root.
  std::size_t nodes_of(std::string_view tree) {
    std::size_t count = 0;
    const kv::Range nodes{node_key(tree, 0), node_key(tree, ~std::uint64_t{0})};
    for (kv::Cursor at = db_->scan(family(Table::kParties), nodes); at.valid(); at.next()) ++count;
    return count;
  }

 private:
  kv::Family family(Table table) {
    return db_->family(kv::Usage::kIngested,
                       family_name(table, must(load_identity(*db_)).generation));
  }

  Node node(const std::string& key) { return Node::decode(read(Table::kParties, key)); }

  std::unique_ptr<kv::Database> db_;
};

inline Result<std::unique_ptr<Store>> open_with_small_trees(const Opening& opening) {
  return open_store({.folder = opening.folder,
                     .clock = opening.clock,
                     .tuning = {.tree = {.leaf_entries = 16, .fanout = 4, .buffer_entries = 8}}});
}

// A store whose index a test can damage. `orders` must be those that it holds.
class DamageTest : public testing::Test, public Driver {
 protected:
  DamageTest() : Driver({"small trees", open_with_small_trees}) {}

  TableEditor edit_tables() {
    close();
    return TableEditor(opening().folder);
  }

  // The kind and the party of each difference, sorted.
  Lines found() {
    const VerifyReport report = must(store().verify({}));
    EXPECT_EQ(report.orders, orders.size());
    return kinds_in(report);
  }

  static Lines kinds_in(const VerifyReport& report) {
    EXPECT_EQ(report.differences, report.examples.size());
    Lines lines;
    for (const Difference& each : report.examples) lines.push_back(each.what + "/" + each.party);
    std::ranges::sort(lines);
    return lines;
  }

  void expect_mended_by_rebuilding(const std::optional<std::string>& party) {
    must(store().rebuild(party, {}));
    Audit(*this, orders, 1).everything();
    reopen();
    Audit(*this, orders, 1).everything();
    EXPECT_EQ(found(), Lines{});
  }

  Orders orders;
};

}  // namespace orderbase::embedded
