#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "base/decimal.h"
#include "importer/mapping.h"

namespace orderbase::importer {

// Tells rows of totals, which would pass for an order or an item as large as all the others.
class FooterFinder {
 public:
  // The mapping must outlive the finder.
  explicit FooterFinder(const Mapping& mapping) : mapping_(&mapping) {}

  // Must be given every data row, in the file's order.
  bool is_footer(const Record& row);

 private:
  bool is_nameless(const Record& row) const;
  bool adds_up_the_rows_above(const Record& row) const;
  void count(const Record& row);

  const Mapping* mapping_;
  std::array<Decimal, kFieldCount> sums_{};
  std::uint64_t orders_ = 0;
  std::string last_ref_;
};

}  // namespace orderbase::importer
