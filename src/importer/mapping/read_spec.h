#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "importer/input/source.h"
#include "importer/mapping/column_kinds.h"
#include "importer/mapping/mapping.h"
#include "importer/rows/layout.h"
#include "importer/values/numbers.h"
#include "importer/values/statuses.h"
#include "importer/values/times.h"

namespace orderbase::importer {

// Everything needed to read one file.
struct ReadSpec {
  Source source;
  Layout layout;
  Mapping mapping;
  std::shared_ptr<const Statuses> statuses;
  std::vector<ExaminedColumn> examined;
  bool update = false;
  bool overrides = false;
  std::size_t file_index = 0;  // its index in Plan::files

  // The survey sets these.
  DecimalMark decimal_mark = DecimalMark::kPoint;
  TimeNotation times;
  Signs signs;
  std::optional<std::uint64_t> totals_offset;  // of an unlabelled last row of totals
};

}  // namespace orderbase::importer
