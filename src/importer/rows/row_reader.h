#pragma once

#include <memory>
#include <optional>

#include "base/result.h"
#include "importer/rows/layout.h"
#include "importer/rows/row.h"

namespace orderbase::importer {

// Reads the rows of a file of any syntax. It trims cells and passes over empty rows.
class RowReader {
 public:
  // `from` must be where a row starts, and the layout must outlive the reader.
  static Result<std::unique_ptr<RowReader>> open(const Source& source, const Layout& layout,
                                                 Position from);

  virtual ~RowReader() = default;

  // Returns nothing at the end. A malformed row comes with its `fault` set. An error means that the
  // following rows cannot be told apart.
  virtual Result<std::optional<Row>> next() = 0;
};

}  // namespace orderbase::importer
