#pragma once

#include <memory>
#include <optional>

#include "base/result.h"
#include "importer/rows/layout.h"
#include "importer/rows/row.h"

namespace orderbase::importer {

// The rows of a file of any syntax. Cells lose their padding, and empty rows are passed over.
class RowReader {
 public:
  // `from` must be where a row starts, and the layout must outlive the reader.
  static Result<std::unique_ptr<RowReader>> open(const Source& source, const Layout& layout,
                                                 Position from);

  virtual ~RowReader() = default;

  // Nothing at the end. A row that is wrong by itself comes with a fault; an error means that the
  // rows after it cannot be told apart.
  virtual Result<std::optional<Row>> next() = 0;
};

}  // namespace orderbase::importer
