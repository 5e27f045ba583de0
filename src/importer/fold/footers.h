#pragma once

#include <cstdint>

#include "base/result.h"
#include "importer/mapping/read_spec.h"

// Recognises the rows of a CSV file that are not orders. A totals row would otherwise be imported
// as an order or an item as large as all the others together.
namespace orderbase::importer {

enum class RowRole : std::uint8_t {
  kData,
  kNonData,      // a note or a labelled total: certainly not an order
  kOtherHeader,  // the header of a second table, with other columns
  kNameless,     // has no order number, buyer, item or date: probably totals
};

// Looks only at the row, so the result does not depend on where reading started. The row must have
// been through Mapping::complete().
RowRole role_of(const Row& row, const ReadSpec& spec);

// Whether the file's last row holds the sums of all other rows, although it has no known label.
// This reads the whole file again if the row looks like one of totals.
Result<bool> adds_up_the_file(const Row& last, const ReadSpec& spec);

}  // namespace orderbase::importer
