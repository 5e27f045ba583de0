#include "store/harness/stores.h"

#include "store/harness/prng.h"
#include "store/harness/sharded_stores.h"

namespace orderbase {
namespace {

embedded::Options default_options(const Opening& opening) {
  return {.folder = opening.folder,
          .lifecycle = opening.lifecycle,
          .clock = opening.clock,
          .tuning = {.first_sequence = opening.first_sequence}};
}

}  // namespace

embedded::Options tiny_options(const Opening& opening) {
  Prng prng(opening.variant);
  embedded::Options options = default_options(opening);
  options.tuning.page_bytes = prng.between(100, 400);
  options.tuning.memtable_bytes = std::size_t{16} << 10;
  options.tuning.flush_on_close = opening.variant % 2 == 1;
  embedded::TreeShape& tree = options.tuning.tree;
  tree.leaf_entries = prng.between(2, 8);
  tree.fanout = prng.between(3, 4);
  tree.buffer_entries = prng.between(1, 8);
  tree.named_symbols = prng.between(1, 4);
  if (opening.variant % 3 == 2) tree.summary_bytes = prng.between(20, 80);
  return options;
}

const std::vector<StoreKind>& store_kinds() {
  static const std::vector<StoreKind> kinds = {
      {"embedded", [](const Opening& opening) { return open_store(default_options(opening)); }},
      {"embedded_tiny", [](const Opening& opening) { return open_store(tiny_options(opening)); }},
  };
#ifdef WITH_SHARDED_STORES
  static const std::vector<StoreKind> sharded = sharded_kinds();
  if (!sharded.empty()) return sharded;
#endif
  return kinds;
}

}  // namespace orderbase
