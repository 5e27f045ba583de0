#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "importer/mapping/read_spec.h"

namespace orderbase::importer {

// Turns the cells that no field reads into `detail` objects. A column goes to the order if it is
// the same on all its rows, and otherwise to the items. A result is compact JSON, or empty.
class DetailBuilder {
 public:
  // Both arguments must outlive the builder.
  DetailBuilder(const Rows& rows, const ReadSpec& spec);

  // Returns nothing if no column could go to the order's detail.
  Result<std::optional<std::string>> of_order() const;
  // Also keeps the values that an item has no field for: its total, its refund and its own time.
  Result<std::string> of_item(const Cells& cells) const;

 private:
  Result<std::string> object_of(const Cells& cells, const std::vector<std::size_t>& columns,
                                Field given_whole) const;

  const Rows* rows_;
  const ReadSpec* spec_;
  std::vector<std::size_t> order_columns_;
  std::vector<std::size_t> item_columns_;
};

}  // namespace orderbase::importer
