#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "importer/plan/reading.h"

namespace orderbase::importer {

// Keeps the cells that no field reads, as the `detail` of an order or of its items: the order's if
// they are the same on all its rows. Each is a compact JSON object, or empty.
class Details {
 public:
  // Both must outlive it.
  Details(const Rows& rows, const Reading& reading);

  // Nothing if the file has no column for it.
  Result<std::optional<std::string>> of_order() const;
  // Also keeps what an item has no field for: its total, its refund, and a time of its own.
  Result<std::string> of_item(const Cells& cells) const;

 private:
  Result<std::string> object_of(const Cells& cells, const std::vector<std::size_t>& columns,
                                Field given_whole) const;

  const Rows* rows_;
  const Reading* reading_;
  std::vector<std::size_t> order_columns_;
  std::vector<std::size_t> item_columns_;
};

}  // namespace orderbase::importer
