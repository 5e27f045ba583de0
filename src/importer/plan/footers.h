#pragma once

#include <cstdint>

#include "base/result.h"
#include "importer/plan/reading.h"

// Rows of a CSV file that are no orders. One of totals would pass for an order, or an item, as
// large as all the others together.
namespace orderbase::importer {

enum class RowRole : std::uint8_t {
  kData,
  kRemark,       // a note, or a total with its label: certainly no order
  kOtherHeader,  // the rows after it would be read by the wrong one
  kNameless,     // numbers for no order, buyer, item or date: probably totals
};

// By the row alone, so that it is the same wherever reading starts. The row must be complete.
RowRole role_of(const Row& row, const Reading& reading);

// Whether the file's last row, though it has no known label, has the sums of all the others. If it
// may have, this reads the file to see.
Result<bool> adds_up_the_file(const Row& last, const Reading& reading);

}  // namespace orderbase::importer
