#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "importer/input/source.h"
#include "importer/plan/mapping.h"
#include "importer/plan/topics.h"
#include "importer/rows/layout.h"
#include "importer/values/numbers.h"
#include "importer/values/statuses.h"
#include "importer/values/times.h"

namespace orderbase::importer {

// How one file is read.
struct Reading {
  Source source;
  Layout layout;
  Mapping mapping;
  std::shared_ptr<const Statuses> statuses;
  std::vector<ExaminedColumn> examined;
  bool update = false;
  std::size_t place = 0;  // among the import's files

  // These are settled by the survey.
  DecimalMark decimal_mark = DecimalMark::kPoint;
  TimeNotation times;
  Signs signs;
  std::optional<std::uint64_t> totals_offset;  // of a last row that only adds up the others
};

}  // namespace orderbase::importer
