#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "store/embedded/open.h"
#include "store/store.h"

namespace orderbase {

// The settings that a test chooses for a store. Opening the same folder again finds the same
// orders.
struct Opening {
  std::filesystem::path folder;
  Lifecycle lifecycle;
  Clock clock;
  std::uint64_t first_sequence = 0;
  std::uint64_t variant = 0;  // varies internal sizes, which must not change any answer
};

struct StoreKind {
  std::string name;
  std::function<Result<std::unique_ptr<Store>>(const Opening&)> open;
  bool is_sharded = false;  // if so, an atomic batch takes one buyer, and only a buyer is guarded
};

// The stores that the contract suite and the model test run on: the sharded ones if there are
// servers for them, and else the embedded ones.
const std::vector<StoreKind>& store_kinds();

// The embedded store with sizes so small that a few hundred orders flush, fold and split.
embedded::Options tiny_options(const Opening& opening);

}  // namespace orderbase
