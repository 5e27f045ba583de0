#pragma once

#include <optional>
#include <stop_token>

#include "backoffice/backoffice.h"
#include "backoffice/copy_folder.h"
#include "backoffice/copy_writer.h"

namespace orderbase::backoffice {

// Writes the copy's orders into a new file, which has no trace of what was erased before. Nothing
// less does that: FTS5 keeps deleted terms until it merges them, and even with secure_delete SQLite
// leaves stray copies of the rows that it moves between pages. FTS5's `optimize` is no help either,
// since in SQLite 3.40 its 1,002nd run makes the index unreadable.
class CopyRewriter {
 public:
  CopyRewriter(CopyFolder& folder, const Options& options, const CopyState& state);
  CopyRewriter(const CopyRewriter&) = delete;
  CopyRewriter& operator=(const CopyRewriter&) = delete;
  // Removes the new file, unless it has replaced the copy.
  ~CopyRewriter();

  // For each page that the copy is given meanwhile.
  void apply(const ChangePage& page) { writer_->apply(page); }

  // Copies orders for a short time. `copy` must have just committed. Returns true once the new file
  // is complete and closed, and must not be called again then.
  bool advance(CopyWriter& copy, const std::stop_token& stop);

 private:
  CopyFolder& folder_;
  std::optional<CopyWriter> writer_;
  OrderId next_id_ = 0;
};

}  // namespace orderbase::backoffice
