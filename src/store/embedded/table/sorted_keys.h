#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

namespace orderbase::embedded {

// A sequence number within one memtable. A reader sees the changes at or below its stamp.
using Stamp = std::uint32_t;

// Some keys of a memtable, sorted only if a reader asks for them, and on that reader's thread. Safe
// from any thread.
class SortedKeys {
 public:
  using List = std::vector<std::string_view>;

  // The key must be new, and its bytes must outlive this object.
  void add(std::string_view key);
  // Returns the keys that a reader with this stamp can see, and perhaps later ones. No more changes
  // may be made at that stamp.
  std::shared_ptr<const List> sorted(Stamp stamp);

 private:
  List take_added();

  std::mutex added_mutex_;  // separate, so that add() never waits for a sort
  List added_;
  std::mutex sorted_mutex_;
  std::shared_ptr<const List> sorted_ = std::make_shared<const List>();
  std::optional<Stamp> sorted_up_to_;
};

}  // namespace orderbase::embedded
